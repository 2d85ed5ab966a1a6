#pragma once

#include <string>
#include <vector>

#include "singerlake/store/store.hpp"

namespace singerlake {

// Returns the keys of files that start like a tap's output, such as the result of `some-tap >
// users.json`. This only feeds a warning, so it opens at most a few dozen files, and skips those
// that it cannot read.
std::vector<std::string> saved_outputs_among(std::vector<std::string> keys, const Store& store);

}  // namespace singerlake
