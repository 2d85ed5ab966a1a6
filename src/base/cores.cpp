#include "singerlake/base/cores.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#include <sched.h>

#include "singerlake/base/text.hpp"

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

std::optional<std::size_t> cgroup_core_quota(std::istream& memberships, const std::string& root) {
  std::optional<std::size_t> least;
  const auto visit = [&](const std::string& mount, std::string group) {
    for (std::size_t slash = group.size(); slash != std::string::npos; slash = group.rfind('/')) {
      group.resize(slash);
      const auto quota = quota_in(mount + group);
      if (quota && (!least || *quota < *least)) least = quota;
    }
  };
  std::string number;
  std::string controllers;
  std::string group;
  while (
      std::getline(std::getline(std::getline(memberships, number, ':'), controllers, ':'), group)) {
    if (controllers.empty()) visit(root, group);  // Version 2.
    if (std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    // Hosts and containers do not agree on the name of the folder.
    for (const char* name : {"/cpu", "/cpu,cpuacct", "/cpuacct,cpu"}) visit(root + name, group);
  }
  return least;
}

std::size_t usable_cores() {
  cpu_set_t allowed;
  const std::size_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                                : std::thread::hardware_concurrency();
  std::ifstream memberships("/proc/self/cgroup");
  const std::size_t quota = cgroup_core_quota(memberships, "/sys/fs/cgroup").value_or(cores);
  return std::max<std::size_t>(std::min(cores, quota), 1);
}

}  // namespace singerlake
