#pragma once

#include <cstdint>
#include <string>

#include "singerlake/json/value.hpp"

namespace singerlake {

enum class JsonStyle : std::uint8_t {
  compact,
  canonical,  // Compact with sorted keys, so equal values give equal text.
  by_value,   // Like canonical, and equal numbers are also spelled alike.
  pretty,     // Indented, with escapes for characters that could control a terminal.
};

std::string to_string(const Json& value, JsonStyle style = JsonStyle::compact);

}  // namespace singerlake
