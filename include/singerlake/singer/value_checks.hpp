#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The keywords that valijson gets wrong: it rounds numbers, ends strings at a NUL, and overflows
// the stack on a pattern for a long string.

using ValueCheck = std::function<bool(const Json& value)>;
using TextCheck = std::function<bool(std::string_view text)>;

bool is_value_keyword(std::string_view keyword);
// The check for such a keyword of `schema`. Empty if it cannot be made.
ValueCheck value_check(const std::string& keyword, const Json& schema);
// Whether a text holds a match. Empty if RE2 cannot compile the pattern.
TextCheck pattern_check(std::string_view pattern);

}  // namespace singerlake
