#pragma once

#include <cstdint>
#include <string>

#include "singerlake/json/value.hpp"

namespace singerlake {

enum class JsonStyle : std::uint8_t {
  compact,
  canonical,  // Compact with sorted keys, so equal values give equal text.
  by_value,   // The same, and numbers that are equal are spelled alike too.
  pretty,     // Indented, with escapes for characters that could steer a terminal.
};

std::string to_string(const Json& value, JsonStyle style = JsonStyle::compact);

}  // namespace singerlake
