#include "singerlake/base/unicode.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include <fmt/format.h>

namespace singerlake {
namespace {

bool is_unsafe_in_terminal(char32_t c) {
  const bool is_control = c < 0x20 || (c >= 0x7F && c <= 0x9F);
  const bool breaks_or_reorders = c == 0x061C || c == 0x200E || c == 0x200F ||
                                  (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return is_control || breaks_or_reorders;
}

std::string unicode_escape(char32_t value) {
  return fmt::format("\\u{:04x}", static_cast<std::uint32_t>(value));
}

}  // namespace

std::optional<CodePoint> first_code_point(std::string_view text) {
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

void append_code_point(std::string& out, char32_t value) {
  if (value < 0x80) {
    out += static_cast<char>(value);
    return;
  }
  unsigned following = 1U + (value >= 0x800 ? 1U : 0U) + (value >= 0x10000 ? 1U : 0U);
  out += static_cast<char>((0xFF80U >> following) | (value >> (6 * following)));
  while (following-- > 0) out += static_cast<char>(0x80U | ((value >> (6 * following)) & 0x3FU));
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto [value, length] = first_code_point(text).value_or(CodePoint{0xFFFD, 1});
    if (value == '"' || value == '\\') {
      out += {'\\', static_cast<char>(value)};
    } else if (value == '\n') {
      out += "\\n";
    } else if (value < 0x20 || is_surrogate(value)) {
      out += unicode_escape(value);
    } else {
      append_code_point(out, value);
    }
    text.remove_prefix(length);
  }
  out += '"';
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto point = first_code_point(text);
    if (!point) {
      out += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text.front()));
    } else if (is_unsafe_in_terminal(point->value) || is_surrogate(point->value)) {
      out += unicode_escape(point->value);
    } else {
      out += text.substr(0, point->length);
    }
    text.remove_prefix(point ? point->length : 1);
  }
  return out;
}

bool has_surrogate(std::string_view text) {
  return std::ranges::adjacent_find(text, [](unsigned char first, unsigned char second) {
           return first == 0xED && second >= 0xA0;
         }) != text.end();
}

}  // namespace singerlake
