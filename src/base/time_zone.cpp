#include "singerlake/base/time_zone.hpp"

#include <stdexcept>

#include <date/tz.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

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
  return zone;
}

std::int64_t TimeZone::to_utc(std::int64_t wall_seconds) const {
  if (rules_ == nullptr) return wall_seconds;
  const date::local_seconds wall{std::chrono::seconds(wall_seconds)};
  return wall_seconds - rules_->get_info(wall).first.offset.count();
}

}  // namespace singerlake
