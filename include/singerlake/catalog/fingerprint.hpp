// Fingerprints tell a user's edits to a catalog from parts that are merely out of date. Discovery
// stores a fingerprint of each property's schema, and of the key, in the catalog's metadata. A part
// that still matches its fingerprint came from discovery, so the lake's newer schema may widen or
// replace it. A part that does not match, or has no fingerprint, was written by the user.
#pragma once

#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

constexpr std::string_view schema_fingerprint_key = "singerlake.schema-fingerprint";
constexpr std::string_view key_fingerprint_key = "singerlake.key-fingerprint";

// The fingerprint stays the same when a runner loads and saves the catalog, even if that changes
// the spelling of numbers.
std::string fingerprint_of(const Json& value);

// Returns `schema` without its `properties`, which have fingerprints of their own.
Json own_keywords(const Json& schema);

// Removes the legacy `selected` from a schema and its properties.
void strip_selection_marks(Json& schema);

}  // namespace singerlake
