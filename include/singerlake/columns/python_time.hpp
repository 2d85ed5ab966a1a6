#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "singerlake/columns/column_type.hpp"

namespace singerlake {

constexpr std::int64_t microseconds_a_second = 1'000'000;
constexpr std::int64_t microseconds_a_day = 86'400 * microseconds_a_second;

// A date, a time of day or both, as written. Digits past the microsecond are dropped.
struct WrittenTime {
  std::int64_t day = 0;                // Since 1970.
  std::int64_t time_of_day = 0;        // In microseconds.
  std::optional<std::int64_t> offset;  // In microseconds east of UTC.
};

// Reads `text` as Python 3.11's fromisoformat reads a timestamp, a date or a time, which `type`
// must be one of. Targets built on the Meltano SDK end the run on any other text.
std::optional<WrittenTime> read_python_time(std::string_view text, ValueType type);

}  // namespace singerlake
