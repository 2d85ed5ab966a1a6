#include "singerlake/replay/state/activation_guard.hpp"

#include <algorithm>
#include <utility>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"

namespace singerlake {
namespace {

// To a target, 7 and "7" are one version.
std::string bare_version(std::string text) {
  std::erase(text, '"');
  return text;
}

}  // namespace

bool would_delete(const std::string& activated, const std::string& version) {
  const auto as_integer = [](const std::string& text) {
    const std::string bare = bare_version(text);
    return is_all_digits(bare) ? std::optional(bare) : std::nullopt;
  };
  const auto high = as_integer(activated);
  const auto low = as_integer(version);
  return high && low ? std::is_lt(json::compare_numbers(*low, *high))
                     : bare_version(activated) != bare_version(version);
}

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

void ActivationGuard::note_expiry() {
  history_.next_is_partial = true;
  history_.owed.clear();
}

void ActivationGuard::note_message(const MessageHeader& header) {
  const std::string& version = header.table_version;
  if (header.type == MessageType::record) protect(version);
  if (version.empty()) return;
  history_.in_force = version;
  if (history_.first.empty()) history_.first = version;
  if (std::exchange(history_.next_is_partial, false) || distrusts_all_) mark_partial(version);
}

void ActivationGuard::note_late_message(const MessageHeader& header) {
  const std::string& version = header.table_version;
  if (version.empty()) return protect(version);
  const bool is_first = history_.first.empty() || would_delete(history_.first, version);
  if (distrusts_all_ || (is_first && !history_.start_is_whole)) mark_partial(version);
  if (is_first) history_.first = version;
  // In its place, this record would have been deleted by the activation that has since gone out.
  if (header.type == MessageType::record && !history_.active.empty() &&
      would_delete(history_.active, version))
    owe(history_.active);
}

// Keeps an activation from going out after a record that it would delete.
void ActivationGuard::protect(const std::string& version) {
  history_.has_unversioned |= version.empty();
  for (std::string* activation : {&history_.active, &history_.owed}) {
    if (!activation->empty() && would_delete(*activation, version)) activation->clear();
  }
}

void ActivationGuard::note_activated(const std::string& version) {
  if (!is_superseded(version)) history_.active = version;
  history_.has_unversioned = false;
  if (!would_delete(history_.owed, version)) history_.owed.clear();
}

void ActivationGuard::owe(const std::string& version) {
  if (history_.owed.empty() || would_delete(version, history_.owed)) history_.owed = version;
}

bool ActivationGuard::is_past_owed(const MessageHeader& header) const {
  return !history_.owed.empty() && !would_delete(history_.owed, header.table_version) &&
         would_delete(header.table_version, history_.owed);
}

bool ActivationGuard::is_superseded(const std::string& version) const {
  return !history_.active.empty() && !would_delete(version, history_.active);
}

bool ActivationGuard::may_be_partial(const std::string& version) const {
  return std::ranges::find(history_.partial, bare_version(version), bare_version) !=
         history_.partial.end();
}

void ActivationGuard::mark_partial(const std::string& version) {
  if (!may_be_partial(version)) history_.partial.push_back(version);
  for (std::string* activation : {&history_.active, &history_.owed}) {
    if (bare_version(*activation) == bare_version(version)) activation->clear();
  }
}

}  // namespace singerlake
