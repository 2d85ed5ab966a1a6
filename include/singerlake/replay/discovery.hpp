#pragma once

#include <functional>
#include <optional>
#include <span>

#include "singerlake/json/value.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Gives the entries of a catalog in turn, and then nullopt. All of them together can be ten times
// the size of the schemas, so they are made one at a time.
using CatalogEntries = std::function<std::optional<Json>()>;

// `versions` are in chunk order, and must outlive the result. Any error is thrown now.
CatalogEntries catalog_of(std::span<const SchemaMessage* const> versions, Transform transform,
                          Log& log);

// Writes the catalog of the whole lake. It ignores the window and the stream selection.
void discover(const ReplayContext& context, ByteSink& out);

}  // namespace singerlake
