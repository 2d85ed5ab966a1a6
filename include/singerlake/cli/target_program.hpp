#pragma once

#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/ingest/options.hpp"

namespace singerlake {

// The flags and the table of settings of target-singerlake.
Program target_program();

// Throws ErrorKind::usage.
IngestOptions ingest_options(const Settings& settings);

}  // namespace singerlake
