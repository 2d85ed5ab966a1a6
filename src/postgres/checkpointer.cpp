#include "singerlake/postgres/checkpointer.hpp"

#include <fmt/format.h>

namespace singerlake::postgres {

Checkpointer::Checkpointer(Connection& connection, const LoadOptions& options,
                           WritableStore* dead_letter, SpillSpace& space, ByteSink& state_output,
                           Log& log)
    : connection_(connection),
      options_(options),
      dead_letter_(dead_letter),
      space_(space),
      state_output_(state_output),
      log_(log) {
  if (dead_letter != nullptr) dead_letter->check_writable("");
  if (!options.state_id.empty()) stored_.emplace(connection, options).claim();
}

void Checkpointer::commit_if_at_state() {
  if (!has_changes_past_state_) commit_if_allowed();
}

void Checkpointer::commit_if_allowed() {
  if (stored_ && has_changes_past_state_) return;
  // A run that resumes from the state will not see these lines again.
  if (unwritten_) unwritten_->publish(*dead_letter_, "");
  unwritten_.reset();
  if (stored_ && state_) stored_->write(*state_);
  connection_.commit();
  has_changes_past_state_ = false;
  if (state_) state_output_.write(*state_ + '\n');
  state_.reset();
}

void Checkpointer::reject(const Place& place, const std::string& cause,
                          const std::function<void(ByteSink&)>& original) {
  if (rejected_count_ == options_.max_errors) {
    throw Error(ErrorKind::rejected, cause)
        .at(place)
        .with_remedy(
            fmt::format("Correct the record or the table and run again. Or raise max_errors, now "
                        "{}, and set dead_letter, to keep such lines aside and load the rest",
                        rejected_count_));
  }
  ++rejected_count_;
  log_.warn(fmt::format("skipped {}: {}", to_string(place), cause));
  if (dead_letter_ != nullptr)
    (unwritten_ ? *unwritten_ : unwritten_.emplace(space_)).add(place, cause, original);
}

}  // namespace singerlake::postgres
