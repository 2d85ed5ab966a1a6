#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "singerlake/json/value.hpp"

namespace singerlake {

// Merges the keywords of two schemas, other than the structural ones, so that the result accepts
// whatever either schema accepts. For example, "maxLength": 10 and "maxLength": 20 give 20. A
// keyword that cannot be widened is left out. Both schemas must be objects.
Json merge_constraints(const Json& a, const Json& b);

// Describes the size of the column that targets choose for this schema, such as "16 bits" or
// "precision 18, scale 2". Returns an empty string if they choose the widest column.
std::string column_size_of(const Json& schema);

// The digits that a number may have before its point, and after it.
struct DeclaredDigits {
  std::optional<std::int64_t> whole;  // Unset if the schema does not bound the number.
  std::int64_t fraction = 0;
};

// Returns nullopt unless the schema declares a scale, by `precision` and `scale` or by
// `multipleOf`.
std::optional<DeclaredDigits> declared_digits_of(const Json& schema);

// Returns whether the schema allows numbers on which Python's check of `multipleOf` would fail.
bool has_too_fine_a_multiple(const Json& schema);

// The most digits that a decimal column of PostgreSQL may declare.
constexpr std::int64_t greatest_precision = 1000;

// Returns whether this is a keyword for type or structure, which merge_constraints() leaves to its
// caller.
bool is_structural(std::string_view keyword);

}  // namespace singerlake
