#include "singerlake/base/cores.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#include <sched.h>

namespace singerlake {
namespace {

std::optional<std::size_t> quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {  // Then version 1, if any.
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<std::size_t> cgroup_core_quota(const std::string& mount, std::string group) {
  std::optional<std::size_t> least;
  while (true) {
    const auto quota = quota_in(mount + group);
    if (quota && (!least || *quota < *least)) least = quota;
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
  }
}

std::size_t usable_cores() {
  cpu_set_t allowed;
  std::size_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                          : std::thread::hardware_concurrency();

  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":cpu,") == std::string::npos &&
        line.find(":cpu:") == std::string::npos) {
      continue;
    }
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    const auto quota = cgroup_core_quota(unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu", group);
    cores = std::min(cores, quota.value_or(cores));
  }
  return std::max<std::size_t>(cores, 1);
}

}  // namespace singerlake
