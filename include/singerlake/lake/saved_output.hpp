#pragma once

#include <string>
#include <vector>

#include "singerlake/store/store.hpp"

namespace singerlake {

// Those of `keys` that begin as a tap's output does, as `some-tap > users.json` leaves it. It only
// serves a warning, so it looks into a few dozen at most, and passes over any that it cannot read.
std::vector<std::string> saved_outputs_among(std::vector<std::string> keys, const Store& store);

}  // namespace singerlake
