#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// A property for which a target may now pick another kind of column.
struct Widening {
  std::string property;  // "address.zip", "tags[]"
  std::string from;
  std::string to;
  bool older_changed = true;  // False if the older version was already the wider one.
};

// Merges two versions of a JSON Schema. If a record is valid under either version, and holds only
// properties which that version declares, then it is valid under the result. Different types are
// joined in a `type` array, because targets read only the first branch of an anyOf.
Json merge_schemas(const Json& older, const Json& newer, std::vector<Widening>& widenings);

// Returns a schema object that has no allOf, anyOf or oneOf at its top level, and that accepts
// everything that `schema` accepts.
Json flatten_schema(const Json& schema);

// Returns the names of the top-level properties whose schemas pass `test`.
std::vector<std::string> properties_where(const Json& schema,
                                          const std::function<bool(const Json&)>& test);

// Merges two versions of an anyOf, oneOf or allOf without flattening it. This works if the versions
// differ only in annotations and in whether they allow null, or if one version allows only null.
// Otherwise it returns nullopt.
//
// The branches are kept because targets read only the first branch, or none. If the merge were
// flattened, a run that merges two versions would create a different column than a run that sees
// only one.
std::optional<Json> unchanged_choice(const Json& older, const Json& newer);

// Declares `properties`, an object of schemas by name, at the top of `schema`.
void add_properties(Json& schema, const Json& properties);

}  // namespace singerlake
