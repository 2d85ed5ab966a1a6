#pragma once

#include <functional>

#include "singerlake/json/value.hpp"

namespace singerlake {

// Returns `root` with each local $ref replaced by the schema that it points to, and with the
// definitions removed.
//
// A recursive reference is replaced by only the type of its target, and so is any reference once
// the result has grown very large. The result may therefore accept more than `root`, but never
// less. Remote references are left as they are, and are never fetched.
Json inline_references(const Json& root);

// Returns whether any object in `value`, at any depth, has one of the keys. An edit that has
// nothing to do can ask this first, so that the schema stays shared with its copies.
bool has_key_within(const Json& value, std::initializer_list<std::string_view> keys);

// Returns the part of `root` that a $ref points to, or null if it is remote or leads nowhere.
const Json* resolve_reference(const Json& root, std::string_view reference);

// Returns whether the keyword only describes a value and does not constrain it, as "title" does.
bool is_annotation(std::string_view keyword);
Json without_annotations(Json schema);

// Calls `visit` with each schema directly within `schema`.
void for_each_subschema(Json& schema,
                        const std::function<void(std::string_view keyword, Json&)>& visit);

}  // namespace singerlake
