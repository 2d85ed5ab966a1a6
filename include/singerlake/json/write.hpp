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

// Appends a text that is the same for two checked JSON values exactly if they are equal. So 1 and
// 1.0 get the same text, and "1" gets another. This is how keys are compared.
void append_exact_value(std::string& out, std::string_view value, std::string& scratch);

}  // namespace singerlake
