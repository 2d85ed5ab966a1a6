#pragma once

#include <optional>
#include <string_view>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"

namespace singerlake {

struct ParsedTime {
  Instant instant;
  // Spelled as every target can read it: upper-case RFC 3339, in UTC, with no second 60.
  bool is_canonical = false;
};

// Reads ISO 8601 calendar times of the years 1 to 9999, extended or compact, from a date alone
// down to any fraction. Digits past the nanosecond are cut. A leap second becomes the last
// nanosecond of its minute, which keeps it in order with its neighbours.
std::optional<ParsedTime> parse_time(std::string_view text, const TimeZone& default_zone);

}  // namespace singerlake
