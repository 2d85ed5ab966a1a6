// Discovery leaves fingerprints in a catalog's metadata. What still matches its fingerprint is
// merely stale; what does not, or has none, is the user's own word.
#pragma once

#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

constexpr std::string_view schema_fingerprint_key = "singerlake.schema-fingerprint";
constexpr std::string_view key_fingerprint_key = "singerlake.key-fingerprint";

// It survives a runner's loading and saving of the catalog, which may respell numbers.
std::string fingerprint_of(const Json& value);

// A schema without its `properties`, which have fingerprints of their own.
Json own_keywords(const Json& schema);

// Removes the legacy `selected` from a schema and its properties.
void strip_selection_marks(Json& schema);

}  // namespace singerlake
