#pragma once

#include "singerlake/json/value.hpp"

namespace singerlake {

// The keywords of two schemas, other than type and structure, widened to accept what either
// does. One that cannot be widened is left out. Both schemas are objects.
Json merge_constraints(const Json& a, const Json& b);

// The keywords that merge_constraints leaves to its caller.
bool is_structural(std::string_view keyword);

}  // namespace singerlake
