#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>

namespace singerlake {

// The cores that this process may use, by its affinity and its cgroup's quota.
std::size_t usable_cores();

// Returns the least CPU quota, in whole cores, of a process's cgroups and their parents.
// `memberships` is the text of its /proc/self/cgroup, and `root` is where cgroups are mounted.
std::optional<std::size_t> cgroup_core_quota(std::istream& memberships, const std::string& root);

}  // namespace singerlake
