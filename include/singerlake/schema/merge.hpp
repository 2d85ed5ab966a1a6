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

// The merge of two versions that are one anyOf, oneOf or allOf, annotations and null aside, or of
// which one is only null. Nothing for any other two.
//
// It keeps its branches, because targets read the first or none. Made flat, it would give another
// column in a run that merges than in one that meets a single version.
std::optional<Json> unchanged_choice(const Json& older, const Json& newer);

// Declares `properties`, an object of schemas by name, at the top of `schema`.
void add_properties(Json& schema, const Json& properties);

}  // namespace singerlake
