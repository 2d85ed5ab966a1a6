#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake {

// Parses a number of seconds, such as "0.5", or a number with a unit: "90s", "15m", "6h" or "30d".
// The result is at most a century, so that it can be added to any clock.
std::optional<std::chrono::duration<double>> parse_duration(std::string_view text);

// Rounds down to the unit that suits the size: "90 s", "15 min", "6 h" or "30 d".
std::string format_duration(std::int64_t seconds);

}  // namespace singerlake
