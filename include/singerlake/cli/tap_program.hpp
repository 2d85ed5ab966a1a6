#pragma once

#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/program_main.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// The flags and the table of settings of tap-singerlake.
Program tap_program();

// The same table for `singerlake`, so that it takes the tap's config. Only the settings that say
// what is read are flags.
SettingsTable settings_for_inspection();

// These read the files that the command line names, and throw ErrorKind::usage.
// reading_options leaves out the settings that only concern the output.
ReplayOptions reading_options(const Settings& settings, const Invocation& call);
ReplayOptions replay_options(const Settings& settings, const Invocation& call);
State read_state(const Invocation& call);

}  // namespace singerlake
