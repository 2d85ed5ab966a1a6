// Readers take any level of a lake, but a writer that did would start a second lake within the
// first, where no replay looks.
#pragma once

#include <optional>
#include <string>

#include "singerlake/store/store.hpp"

namespace singerlake {

// Whether an absolute path or a URL names a raw folder, or leads through raw/<tap_id>/.
bool may_lie_within_lake(std::string folder, const std::string& tap_id);

// The key of a chunk that is in a raw/<tap_id>/ which starts above the store's root.
std::optional<std::string> chunk_of_outer_lake(const Store& store, const std::string& tap_id);

}  // namespace singerlake
