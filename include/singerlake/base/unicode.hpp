#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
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

// JSON can spell half a surrogate pair, which UTF-8 cannot. So that such a string survives
// decoding, these two treat a surrogate as any other code point.
inline std::optional<CodePoint> first_code_point(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<std::uint8_t>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return CodePoint{lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return std::nullopt;

  char32_t value = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return std::nullopt;
    value = (value << 6U) | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_by_length{0, 0, 0x80, 0x800, 0x10000};
  if (value < least_by_length[length] || value > 0x10FFFF) return std::nullopt;
  return CodePoint{value, length};
}
void append_code_point(std::string& out, char32_t value);

// Appends `text` as a JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

// `text` with escapes for whatever could break a log line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace singerlake
