#pragma once

#include <string>
#include <vector>

#include "singerlake/catalog/catalog.hpp"

namespace singerlake {

// Both functions find edits to a catalog that have no effect. Each result is the end of a sentence
// about the stream, and says how to get what the user seems to want.

// These show in the catalog's `entry` alone. `stream` is what was read from it.
std::vector<std::string> ignored_parts_of(const Json& entry, const CatalogStream& stream);

// These show only beside the lake's schema, and are ways in which a property that the user meant to
// keep back goes out. `keys` are those that the stream is sent with.
std::vector<std::string> ignored_deselections(const CatalogStream& stream, const Json& lake_schema,
                                              const std::vector<std::string>& keys);

}  // namespace singerlake
