// This parser is written by hand, because date::parse takes longer for each record than all the
// rest of a gzip replay.
#include "singerlake/base/time/time_parser.hpp"

#include <date/date.h>

#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

// Each step removes one field from the front of the text. If the field is invalid, the step clears
// `valid_`, and parsing goes on.
class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : rest_(text) {}

  std::optional<ParsedTime> parse(const TimeZone& default_zone) {
    Instant time{calendar_date(), 0};
    if (rest_.empty()) {
      valid_ &= canonical_;  // A compact date alone cannot be told from a bare number.
      canonical_ = false;
    } else {
      add_time_of_day(time);
    }
    time.seconds = rest_.empty() ? in_zone(default_zone, time.seconds) : time.seconds - offset();
    if (!valid_ || !rest_.empty() || time.seconds < Instant::first_second ||
        time.seconds > Instant::last_second) {
      return std::nullopt;
    }
    return ParsedTime{time, canonical_};
  }

 private:
  std::int64_t calendar_date() {
    const int year = number(4, 9999);
    const bool extended = take_canonical('-');
    const auto month = static_cast<unsigned>(number(2, 12));
    if (extended) valid_ &= take('-');
    const auto day = static_cast<unsigned>(number(2, 31));
    const date::year_month_day civil{date::year(year), date::month(month), date::day(day)};
    valid_ &= civil.ok();
    return valid_ ? date::sys_seconds(date::sys_days(civil)).time_since_epoch().count() : 0;
  }

  void add_time_of_day(Instant& time) {
    valid_ &= take_canonical('T') || take('t') || take(' ');
    time.seconds += std::int64_t{number(2, 23)} * 3600;
    const bool extended = take_canonical(':');
    time.seconds += std::int64_t{number(2, 59)} * 60;
    if (extended ? !take_canonical(':') : !at_digit()) return;

    const int second = number(2, 60);
    time.seconds += std::min(second, 59);
    if (take('.') || take_unusual(',')) time.nanoseconds = fraction();
    if (second == 60) {
      time.nanoseconds = Instant::last_nanosecond;
      canonical_ = false;
    }
  }

  std::int32_t fraction() {
    valid_ &= at_digit();
    std::int32_t nanoseconds = 0;
    int digits = 0;
    for (; at_digit(); rest_.remove_prefix(1)) {
      if (digits < 9) nanoseconds = (nanoseconds * 10) + (rest_.front() - '0');
      digits += static_cast<int>(digits < 9);
    }
    for (; digits < 9; ++digits) nanoseconds *= 10;
    return nanoseconds;
  }

  std::int64_t offset() {
    if (take('Z') || take_unusual('z')) return 0;
    if (is_literally(rest_, "+00:00")) {
      rest_ = {};
      return 0;
    }
    canonical_ = false;
    take(' ');
    const bool west = take('-');
    valid_ &= west || take('+');
    std::int64_t seconds = std::int64_t{number(2, 23)} * 3600;
    if (take(':') || at_digit()) seconds += std::int64_t{number(2, 59)} * 60;
    if (take(':')) seconds += number(2, 59);
    return west ? -seconds : seconds;
  }

  std::int64_t in_zone(const TimeZone& zone, std::int64_t wall_seconds) {
    canonical_ = false;
    return zone.to_utc(wall_seconds);
  }

  int number(std::size_t digits, int greatest) {
    if (rest_.size() < digits) {
      valid_ = false;
      return 0;
    }
    int value = 0;
    for (std::size_t i = 0; i < digits; ++i) {
      valid_ &= is_digit(rest_[i]);
      value = (value * 10) + (rest_[i] - '0');
    }
    rest_.remove_prefix(digits);
    valid_ &= value <= greatest;
    return value;
  }

  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_canonical(char c) {
    const bool taken = take(c);
    canonical_ &= taken;
    return taken;
  }

  bool take_unusual(char c) {
    const bool taken = take(c);
    canonical_ &= !taken;
    return taken;
  }

  std::string_view rest_;
  bool valid_ = true;
  bool canonical_ = true;
};

}  // namespace

// Every call is inlined here, so that the parser's state stays in registers and its loops unroll.
[[gnu::flatten]] std::optional<ParsedTime> parse_time(std::string_view text,
                                                      const TimeZone& default_zone) {
  return TimeParser(text).parse(default_zone);
}

std::optional<ParsedTime> TimeReader::read_anew(std::string_view text) {
  const auto time = parse_time(text, zone_);
  if (time && time->is_canonical) {
    text.copy(minute_text_.data(), minute_text_.size());
    minute_ = time->instant.seconds - second_in(text);
  }
  return time;
}

}  // namespace singerlake
