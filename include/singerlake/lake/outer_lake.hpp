// Detects a destination that lies inside an existing lake. A reader may be pointed at any level of
// a lake. A writer that was pointed at an inner level would start a second lake inside the first,
// where no replay looks.
#pragma once

#include <optional>
#include <string>

#include "singerlake/store/store.hpp"

namespace singerlake {

// Returns whether an absolute path or a URL ends in a folder named raw, or contains raw/<tap_id>/.
bool may_lie_within_lake(std::string folder, const std::string& tap_id);

// Returns the key of a chunk whose raw/<tap_id>/ starts above the store's root, if there is one.
// Such a chunk shows that the root is inside a lake.
std::optional<std::string> chunk_of_outer_lake(const Store& store, const std::string& tap_id);

}  // namespace singerlake
