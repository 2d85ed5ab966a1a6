#include "singerlake/base/time/time_zone.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include <date/date.h>
#include <date/tz.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

constexpr std::int64_t seconds_an_hour = 3600;

unsigned leading_number(std::string_view text) {
  unsigned value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// Converts hours and minutes, such as "-1" or "2:45", to seconds.
std::int64_t seconds_in(std::string_view clock) {
  const std::int64_t sign = clock.starts_with('-') ? -1 : 1;
  if (clock.find_first_of("+-") == 0) clock.remove_prefix(1);
  std::int64_t seconds = 0;
  std::int64_t unit = seconds_an_hour;
  for (const std::string_view part : split(clock, ':')) {
    seconds += unit * leading_number(part);
    unit /= 60;
  }
  return sign * seconds;
}

// Removes a zone name, such as "CET" or "<+0330>", and the offset after it from the front of
// `text`. Returns the offset.
std::string_view take_offset(std::string_view& text) {
  constexpr std::string_view clock = "+-:0123456789";
  text.remove_prefix(std::min(
      text.starts_with('<') ? text.find('>') + 1 : text.find_first_of(clock), text.size()));
  const std::string_view offset = text.substr(0, text.find_first_not_of(clock));
  text.remove_prefix(offset.size());
  return offset;
}

std::optional<YearlyRule> later_rule_of(const std::string& zone) {
  try {
    const std::string file = read_whole_file("/usr/share/zoneinfo/" + zone);
    return YearlyRule::parse(split(trimmed(file), '\n').back());
  } catch (const Error&) {
    return std::nullopt;  // The library keeps its files elsewhere.
  }
}

}  // namespace

std::optional<YearlyRule> YearlyRule::parse(std::string_view text) {
  auto parts = split(text, ',');
  if (parts.size() != 3) return std::nullopt;
  const auto start = Change::parse(parts[1]);
  const auto end = Change::parse(parts[2]);
  if (!start || !end) return std::nullopt;

  YearlyRule rule;
  rule.start_ = *start;
  rule.end_ = *end;
  rule.standard_ = -seconds_in(take_offset(parts[0]));  // POSIX offsets are positive to the west.
  const std::string_view summer = take_offset(parts[0]);
  rule.summer_ = summer.empty() ? rule.standard_ + seconds_an_hour : -seconds_in(summer);
  return rule;
}

std::int64_t YearlyRule::offset_at(std::int64_t wall_seconds) const {
  const date::sys_seconds wall{std::chrono::seconds(wall_seconds)};
  const int year{date::year_month_day(date::floor<date::days>(wall)).year()};
  const std::int64_t start =
      start_.wall_seconds_in(year) + std::max<std::int64_t>(summer_ - standard_, 0);
  const std::int64_t end =
      end_.wall_seconds_in(year) + std::max<std::int64_t>(standard_ - summer_, 0);
  const bool is_between =
      std::min(start, end) <= wall_seconds && wall_seconds < std::max(start, end);
  return is_between == (start < end) ? summer_ : standard_;
}

std::optional<YearlyRule::Change> YearlyRule::Change::parse(std::string_view text) {
  const auto day_and_time = split(text, '/');
  const auto day = split(day_and_time.front(), '.');
  if (!text.starts_with('M') || day.size() != 3) return std::nullopt;
  return Change{leading_number(day[0].substr(1)), leading_number(day[1]), leading_number(day[2]),
                day_and_time.size() > 1 ? seconds_in(day_and_time[1]) : 2 * seconds_an_hour};
}

std::int64_t YearlyRule::Change::wall_seconds_in(int year) const {
  const auto in_month = date::year(year) / date::month(month);
  const date::weekday name(weekday);
  const date::sys_seconds day = week == 5 ? date::sys_days(in_month / name[date::last])
                                          : date::sys_days(in_month / name[week]);
  return day.time_since_epoch().count() + time;
}

std::optional<TimeZone> TimeZone::find(const std::string& name) {
  TimeZone zone;
  // Loading the database takes milliseconds, and small containers lack it.
  if (is_one_of(to_upper(name), {"UTC", "ETC/UTC"})) return zone;
  try {
    zone.rules_ = date::locate_zone(name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  zone.name_ = name;
  zone.later_rule_ = later_rule_of(name);
  return zone;
}

std::int64_t TimeZone::to_utc(std::int64_t wall_seconds) const {
  if (rules_ == nullptr) return wall_seconds;
  const date::local_seconds wall{std::chrono::seconds(wall_seconds)};
  const date::sys_info listed = rules_->get_info(wall).first;
  constexpr date::sys_days never = date::year(10'000) / 1 / 1;
  if (later_rule_ && listed.end > never) return wall_seconds - later_rule_->offset_at(wall_seconds);
  return wall_seconds - listed.offset.count();
}

}  // namespace singerlake
