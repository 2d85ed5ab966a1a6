#pragma once

#include <optional>
#include <string>
#include <vector>

namespace singerlake {

// An empty variable counts as unset.
std::optional<std::string> environment_variable(const std::string& name);

std::vector<std::string> environment_names();

// Replaces a leading "~/" with $HOME. No shell has done that for a path in a config file.
std::string expand_home(const std::string& path);

}  // namespace singerlake
