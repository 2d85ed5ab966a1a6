#pragma once

#include <string>
#include <vector>

#include "singerlake/catalog/catalog.hpp"

namespace singerlake {

// Both functions find edits to a catalog that have no effect. Each result is the end of a sentence
// about the stream, and says how to get what the user seems to want.

// Finds the edits that can be seen in the catalog's `entry` alone. `stream` is the parsed form of
// that entry.
std::vector<std::string> ignored_parts_of(const Json& entry, const CatalogStream& stream);

// Finds the edits that can be seen only by comparing with the lake's schema. In each case, a
// property that the user meant to leave out is still sent. `keys` are the key properties that the
// stream is sent with. If `checks_whole_catalog` is false, this checks only the properties that
// `lake_schema` declares.
std::vector<std::string> ignored_deselections(const CatalogStream& stream, const Json& lake_schema,
                                              const std::vector<std::string>& keys,
                                              bool checks_whole_catalog);

}  // namespace singerlake
