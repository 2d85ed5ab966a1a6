#include "singerlake/base/percent.hpp"

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {

std::string percent_encode(std::string_view bytes, const std::function<bool(char)>& is_plain) {
  std::string encoded;
  for (const char c : bytes)
    encoded +=
        is_plain(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return encoded;
}

std::string uri_encode(std::string_view text, std::string_view also_plain) {
  return percent_encode(text, [&](char c) {
    return is_letter_or_digit(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
           also_plain.find(c) != std::string_view::npos;
  });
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
