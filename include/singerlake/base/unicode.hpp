#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake {

struct CodePoint {
  char32_t value;
  std::size_t length;  // In bytes.
};

constexpr bool is_surrogate(char32_t value) {
  return value >= 0xD800 && value <= 0xDFFF;
}

// A JSON string can hold half of a surrogate pair, but valid UTF-8 cannot. These two functions
// treat a surrogate like any other code point, so that such a string survives decoding.
std::optional<CodePoint> first_code_point(std::string_view text);
void append_code_point(std::string& out, char32_t value);
// Returns whether decoded text holds such a surrogate, and so is not valid UTF-8.
bool has_surrogate(std::string_view text);

// Appends `text` as a JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

// Returns `text` with escapes for all characters that could break a log line or control a terminal.
std::string printable(std::string_view text);

}  // namespace singerlake
