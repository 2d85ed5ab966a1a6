#include "singerlake/ingest/publisher.hpp"

#include "singerlake/lake/chunk.hpp"

namespace singerlake {

Publisher::Publisher(WritableStore& store, const IngestOptions& options, ByteSink& state_output)
    : store_(store),
      chunks_(store, options.tap_id, options.codec),
      rejects_folder_("rejected/" + path_part_for(options.tap_id) + '/'),
      state_output_(state_output) {
  chunks_.check_writable();
}

void Publisher::enqueue(auto job) {
  constexpr std::size_t most_queued = 64;
  for (; jobs_.size() >= most_queued; jobs_.pop_front()) jobs_.front().wait();
  jobs_.push_back(thread_.submit([this, queued = std::move(job)](std::size_t /*worker*/) mutable {
    // Move the job here, so that its data is freed as soon as it has run.
    auto running = std::move(queued);
    try {
      if (!lake_has_failed_) running();
    } catch (...) {
      lake_has_failed_ = true;
      note_failure();
    }
  }));
}

void Publisher::publish(SealedChunk chunk) {
  enqueue([this, chunk = std::move(chunk)]() mutable { write(chunk); });
}

void Publisher::publish_if_stream_has_none(SealedChunk chunk) {
  enqueue([this, chunk = std::move(chunk)]() mutable {
    if (!chunks_.has_chunk_of(chunk.stream)) write(chunk);
  });
}

void Publisher::publish(std::unique_ptr<Rejects> rejects) {
  enqueue([this, rejects = std::move(rejects)] { rejects->publish(store_, rejects_folder_); });
}

void Publisher::echo(std::shared_ptr<const std::string> state) {
  enqueue([this, state = std::move(state)] {
    try {
      state_output_.write(*state + '\n');
    } catch (const Error&) {
      note_failure();  // This ends the run, but later chunks can still be written to the lake.
    }
  });
}

void Publisher::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void Publisher::wait_until_idle() {
  for (; !jobs_.empty(); jobs_.pop_front()) jobs_.front().wait();
}

void Publisher::write(SealedChunk& chunk) {
  chunks_.write(chunk.stream, chunk.range, [&](ByteSink& file) {
    for (CompressedMember& compressing : chunk.members) {
      const auto member = compressing.get();
      member->copy_to(file);
      bytes_written_ += member->size();
    }
  });
  ++chunks_written_;
}

// The first failure is kept, except that a failure to write to the lake replaces an earlier failure
// to write to stdout.
void Publisher::note_failure() {
  const std::scoped_lock lock(mutex_);
  if (!failure_ || lake_has_failed_) failure_ = std::current_exception();
}

}  // namespace singerlake
