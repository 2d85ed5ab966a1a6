#pragma once

#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/replay/options.hpp"

namespace singerlake {

// The flags and the table of settings of tap-singerlake.
Program tap_program();

// Throws ErrorKind::usage where settings contradict each other.
ReplayOptions replay_options(const Settings& settings);

}  // namespace singerlake
