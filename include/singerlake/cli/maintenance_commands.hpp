#pragma once

#include <vector>

#include "singerlake/cli/commands.hpp"

namespace singerlake {

// Returns compact, expire and erase.
std::vector<Command> maintenance_commands();

}  // namespace singerlake
