#pragma once

#include <cstdint>
#include <string>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The keywords of two schemas, other than type and structure, widened to accept what either
// does. One that cannot be widened is left out. Both schemas are objects.
Json merge_constraints(const Json& a, const Json& b);

// What targets size a column by, as in "16 bits" or "precision 18, scale 2". Empty for the widest.
std::string column_size_of(const Json& schema);

// Returns whether the schema allows numbers on which Python's check of `multipleOf` would fail.
bool has_too_fine_a_multiple(const Json& schema);

// The most digits that a decimal column of PostgreSQL may declare.
constexpr std::int64_t greatest_precision = 1000;

// The keywords that merge_constraints leaves to its caller.
bool is_structural(std::string_view keyword);

}  // namespace singerlake
