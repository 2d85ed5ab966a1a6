#pragma once

#include <string>
#include <string_view>

namespace singerlake {

// Copies a checked RECORD line to `out`. Within the record it removes NULs, replaces lone
// surrogates with U+FFFD, and replaces NaN and Infinity with null. Returns whether it changed
// anything.
bool sanitize(std::string_view line, std::string& out);

}  // namespace singerlake
