#pragma once

#include <functional>
#include <optional>
#include <string>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/lake/rejects.hpp"
#include "singerlake/postgres/connection.hpp"
#include "singerlake/postgres/stored_state.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake::postgres {

// Decides when the open transaction may be committed, and does what goes with a commit: it writes
// the dead letters, stores the state, and echoes it. It also counts records against max_errors.
class Checkpointer {
 public:
  // `dead_letter` may be null. The arguments must outlive the checkpointer.
  Checkpointer(Connection& connection, const LoadOptions& options, WritableStore* dead_letter,
               SpillSpace& space, ByteSink& state_output, Log& log);

  // Call this before rows are changed. From then on, the last STATE no longer covers the
  // transaction.
  void note_change() {
    state_.reset();
    has_changes_past_state_ = true;
  }
  // Call this once all before the STATE, and nothing after it, has been sent.
  void note_state(std::string value) {
    state_ = std::move(value);
    has_changes_past_state_ = false;
  }
  bool has_changes_past_state() const { return has_changes_past_state_; }

  // Commits, if the transaction ends at a STATE or has changed no row.
  void commit_if_at_state();
  // Commits at any place, unless there is a state_id. Then this is commit_if_at_state().
  void commit_if_allowed();

  // Sets a line aside, or throws ErrorKind::rejected if max_errors allows no more.
  void reject(const Place& place, const std::string& cause,
              const std::function<void(ByteSink&)>& original);
  std::uint64_t rejected_count() const { return rejected_count_; }

  bool stores_state_in(const TableName& table) const {
    return stored_ && stored_->table() == table;
  }

 private:
  Connection& connection_;
  const LoadOptions& options_;
  WritableStore* dead_letter_;
  SpillSpace& space_;
  ByteSink& state_output_;
  Log& log_;
  std::optional<StoredState> stored_;
  std::optional<std::string> state_;
  bool has_changes_past_state_ = false;
  std::optional<Rejects> unwritten_;
  std::uint64_t rejected_count_ = 0;
};

}  // namespace singerlake::postgres
