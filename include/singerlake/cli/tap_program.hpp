#pragma once

#include "singerlake/base/log.hpp"
#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/replay/options.hpp"

namespace singerlake {

// The flags and the table of settings of tap-singerlake.
Program tap_program();

// Also reads the catalog and the state. Throws ErrorKind::usage.
ReplayOptions replay_options(const Settings& settings, const CommandLine& command_line, Log& log);

}  // namespace singerlake
