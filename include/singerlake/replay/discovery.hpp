#pragma once

#include <span>

#include "singerlake/json/value.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Returns a catalog of these schema versions, which are in chunk order.
Json catalog_of(std::span<const SchemaMessage* const> versions, Transform transform, Log& log);

// Returns the catalog of the whole lake. It ignores the window and the stream selection.
Json discover(const ReplayContext& context);

}  // namespace singerlake
