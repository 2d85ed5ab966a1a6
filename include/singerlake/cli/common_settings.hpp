// The flags and settings that every program has.
#pragma once

#include "singerlake/cli/command_line.hpp"
#include "singerlake/cli/program_main.hpp"
#include "singerlake/cli/settings.hpp"

namespace singerlake {

std::vector<Flag> with_common_flags(std::vector<Flag> own);
std::vector<Flag> with_singer_flags(std::vector<Flag> own);
SettingsTable with_common_settings(SettingsTable own);

// Reads the config files and then the flags, and sets the log up as they say.
Settings load_settings(const Invocation& call);

// Returns nullopt if there is no limit.
std::optional<std::uint64_t> max_errors(const Settings& settings);
std::size_t thread_count(const Settings& settings);
std::string temp_dir(const Settings& settings);
std::size_t max_line_size(const Settings& settings);

}  // namespace singerlake
