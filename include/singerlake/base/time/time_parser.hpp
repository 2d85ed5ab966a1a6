#pragma once

#include <optional>
#include <string_view>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"

namespace singerlake {

struct ParsedTime {
  Instant instant;
  // Whether the text is in the form that every target can read: upper-case RFC 3339, in UTC, with
  // no leap second.
  bool is_canonical = false;
};

// Parses an ISO 8601 calendar time in the years 1 to 9999, in extended or compact form. It may be a
// date alone, or have a fraction of any length; digits past the nanosecond are dropped. A leap
// second becomes the last nanosecond of its minute, which keeps it in order with its neighbours.
std::optional<ParsedTime> parse_time(std::string_view text, const TimeZone& default_zone);

}  // namespace singerlake
