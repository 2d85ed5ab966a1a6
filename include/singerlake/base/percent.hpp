#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace singerlake {

// Writes each byte as %XX, unless `is_plain` returns true for it.
std::string percent_encode(std::string_view bytes, const std::function<bool(char)>& is_plain);

// Encodes all but RFC 3986's unreserved characters and those in `also_plain`.
std::string uri_encode(std::string_view text, std::string_view also_plain = {});

// Replaces each %XX by its byte. Any other percent sign stays.
std::string percent_decode(std::string_view text);

}  // namespace singerlake
