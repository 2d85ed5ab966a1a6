#include "singerlake/replay/state/activation_guard.hpp"

#include <algorithm>
#include <utility>

namespace singerlake {

ActivationGuard::ActivationGuard(VersionHistory history, bool continues)
    : history_(std::move(history)), start_is_behind_(continues) {
  if (!continues) history_.first.clear();
}

void ActivationGuard::note_missing_start() {
  const bool was_whole = std::exchange(history_.start_is_whole, false);
  if (!std::exchange(start_is_behind_, true) || (was_whole && history_.first.empty())) {
    history_.next_is_partial = true;
  } else if (was_whole) {
    // The earlier data has arrived since a previous run began the stream.
    mark_partial(history_.first);
  }
}

// A late chunk may hold the start of a version that was not yet in force.
void ActivationGuard::pass_over(const std::string& version) {
  if (has_gap_ && !version.empty()) mark_partial(version);
}

void ActivationGuard::note_gap() {
  has_gap_ = true;
  if (history_.in_force.empty()) {
    history_.next_is_partial = true;
  } else {
    mark_partial(history_.in_force);
  }
}

void ActivationGuard::note_lost_chunk() {
  if (!history_.in_force.empty()) mark_partial(history_.in_force);
  history_.next_is_partial = true;
}

void ActivationGuard::meet(const std::string& version) {
  if (version.empty()) return;
  history_.in_force = version;
  if (history_.first.empty()) history_.first = version;
  if (std::exchange(history_.next_is_partial, false) || distrusts_all_) mark_partial(version);
}

bool ActivationGuard::may_be_partial(const std::string& version) const {
  // To a target, 7 and "7" are one version.
  const auto bare = [](std::string text) {
    std::erase(text, '"');
    return text;
  };
  return std::ranges::find(history_.partial, bare(version), bare) != history_.partial.end();
}

void ActivationGuard::mark_partial(const std::string& version) {
  if (!may_be_partial(version)) history_.partial.push_back(version);
}

}  // namespace singerlake
