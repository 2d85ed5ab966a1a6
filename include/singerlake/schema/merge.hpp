#pragma once

#include <functional>
#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// A property for which a target may now pick another kind of column.
struct Widening {
  std::string property;  // "address.zip", "tags[]"
  std::string from;
  std::string to;
  bool older_changed = true;  // Else the older version was the wider one already.
};

// One JSON Schema for two versions. A record that is valid under either, and holds only what that
// version declares, is valid under the result. Types join in a `type` array, because targets read
// only the first branch of an anyOf.
Json merge_schemas(const Json& older, const Json& newer, std::vector<Widening>& widenings);

// An object with no allOf, anyOf or oneOf at its top that accepts all that `schema` does.
Json flatten_schema(const Json& schema);

// The names of the top-level properties whose schemas pass `test`.
std::vector<std::string> properties_where(const Json& schema,
                                          const std::function<bool(const Json&)>& test);

}  // namespace singerlake
