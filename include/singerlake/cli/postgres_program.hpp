#pragma once

#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/postgres/connection_options.hpp"
#include "singerlake/postgres/options.hpp"

namespace singerlake {

// The flags and the table of settings of target-postgres-bulk.
Program postgres_program();

// Both throw ErrorKind::usage.
postgres::LoadOptions load_options(const Settings& settings);
postgres::ConnectionOptions connection_options(const Settings& settings);

}  // namespace singerlake
