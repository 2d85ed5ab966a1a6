#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake::json {

// Returns the steps of a JSON Pointer (RFC 6901): "/a~1b/0" gives "a/b" and "0". Returns nullopt if
// the text is not a pointer.
std::optional<std::vector<std::string>> parse_pointer(std::string_view pointer);

// Returns the part of a checked JSON text that the steps lead to, or an empty view if there is
// none.
std::string_view follow_steps(std::string_view value, std::span<const std::string> steps);

// Returns whether a step can name an item of an array. "0" and "10" can, but "01" cannot.
bool is_index(std::string_view step);

}  // namespace singerlake::json
