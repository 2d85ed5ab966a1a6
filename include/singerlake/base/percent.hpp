#pragma once

#include <string>
#include <string_view>

namespace singerlake {

// Replaces each %XX by its byte. Any other percent sign stays.
std::string percent_decode(std::string_view text);

}  // namespace singerlake
