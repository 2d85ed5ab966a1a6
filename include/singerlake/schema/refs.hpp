#pragma once

#include <functional>

#include "singerlake/json/value.hpp"

namespace singerlake {

// `root` with each local $ref replaced by what it points to, and without its definitions.
//
// A reference back into itself, or one met after the result has grown very large, gives only its
// target's type. That accepts more, never less. Remote references stay, and are never fetched.
Json inline_references(const Json& root);

// Returns the part of `root` that a $ref points to, or null if it is remote or leads nowhere.
const Json* resolve_reference(const Json& root, std::string_view reference);

// Keywords that describe a value and do not constrain it.
bool is_annotation(std::string_view keyword);
Json without_annotations(Json schema);

// Calls `visit` with each schema directly within `schema`.
void for_each_subschema(Json& schema,
                        const std::function<void(std::string_view keyword, Json&)>& visit);

}  // namespace singerlake
