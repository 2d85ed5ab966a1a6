#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace singerlake {

// The cores that this process may use, by its affinity and its cgroup's quota.
std::size_t usable_cores();

// The least CPU quota, in whole cores, of `group` and its parents under the cgroup `mount`.
std::optional<std::size_t> cgroup_core_quota(const std::string& mount, std::string group);

}  // namespace singerlake
