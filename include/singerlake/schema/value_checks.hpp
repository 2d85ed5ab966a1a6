#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"
#include "singerlake/schema/pattern.hpp"

namespace singerlake {

// The keywords of JSON Schema that test a value by itself, with no subschema: its type, its size,
// its bounds, its pattern, and the lists that it must be in.
using ValueCheck = std::function<bool(std::string_view checked_json)>;

bool is_value_keyword(std::string_view keyword);
// Returns the check for such a keyword of `schema`, or an empty function if it is malformed or
// cannot be checked.
ValueCheck value_check(const std::string& keyword, const Json& schema, Dialect dialect);

// Python's decimals have 28 digits. Its validator fails if dividing a value by `multipleOf` gives a
// longer quotient.
constexpr int python_decimal_digits = 28;

}  // namespace singerlake
