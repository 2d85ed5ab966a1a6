#pragma once

#include <string>
#include <string_view>

namespace singerlake {

// Spells the percent sign, and each byte that is not ASCII, as %XX. File names need not be UTF-8,
// but JSON must.
std::string percent_encode_bytes(std::string_view bytes);

// Replaces each %XX by its byte. Any other percent sign stays.
std::string percent_decode(std::string_view text);

}  // namespace singerlake
