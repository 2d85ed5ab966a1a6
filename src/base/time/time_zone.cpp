#include "singerlake/base/time/time_zone.hpp"

#include <stdexcept>

#include <date/tz.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::optional<YearlyRule> later_rule_of(const std::string& zone) {
  try {
    const std::string file = read_whole_file("/usr/share/zoneinfo/" + zone);
    return YearlyRule::parse(split(trimmed(file), '\n').back());
  } catch (const Error&) {
    return std::nullopt;  // The library keeps its files elsewhere.
  }
}

}  // namespace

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
