#include "singerlake/ingest/state_watermark.hpp"

#include "singerlake/base/size.hpp"

namespace singerlake {

void StateWatermark::join(Holder& holder, Ticket& ticket) {
  if (ticket) return;
  Waiting entry{&holder, std::chrono::steady_clock::now(), latest_, 0};
  if (latest_ && !waiting_.empty() && latest_ != waiting_.back().state_before) {
    // Limit the memory for states: a thousand streams could each keep a different state with a
    // thousand bookmarks. Past the limit, share the previous holder's state, since an older state
    // is always safe.
    if (pinned_size_ < 4 * mebibyte) {
      entry.pinned_size = latest_->size();
    } else {
      entry.state_before = waiting_.back().state_before;
    }
  }
  pinned_size_ += entry.pinned_size;
  ticket = waiting_.insert(waiting_.end(), std::move(entry));
}

void StateWatermark::leave(Ticket& ticket) {
  if (!ticket) return;
  pinned_size_ -= (*ticket)->pinned_size;
  waiting_.erase(*ticket);
  ticket.reset();
}

StateWatermark::State StateWatermark::take_safe_state() {
  const State& safe = waiting_.empty() ? latest_ : waiting_.front().state_before;
  return safe == taken_ ? nullptr : taken_ = safe;
}

void StateWatermark::flush_those_older_than(std::chrono::duration<double> age) {
  const auto now = std::chrono::steady_clock::now();
  while (!waiting_.empty() && now - waiting_.front().since >= age) waiting_.front().holder->flush();
}

}  // namespace singerlake
