#include "singerlake/base/percent.hpp"

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

std::string percent_encode_bytes(std::string_view bytes) {
  std::string encoded;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += byte == '%' || byte >= 0x80 ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size()) {
      const auto high = hex_digit_value(text[i + 1]);
      const auto low = hex_digit_value(text[i + 2]);
      if (high && low) {
        decoded += static_cast<char>((*high * 16) + *low);
        i += 2;
        continue;
      }
    }
    decoded += text[i];
  }
  return decoded;
}

}  // namespace singerlake
