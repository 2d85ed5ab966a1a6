#include "singerlake/replay/activation_guard.hpp"

#include <algorithm>
#include <utility>

namespace singerlake {

void ActivationGuard::meet(const std::string& version) {
  if (!version.empty() && std::exchange(awaits_cut_version_, false)) {
    cut_versions_.push_back(version);
  }
}

bool ActivationGuard::may_be_cut(const std::string& version) const {
  return std::ranges::find(cut_versions_, version) != cut_versions_.end();
}

}  // namespace singerlake
