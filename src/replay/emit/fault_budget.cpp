#include "singerlake/replay/emit/fault_budget.hpp"

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {

FaultBudget::FaultBudget(const ReplayContext& context, WritableStore* dead_letter)
    : store_(context.store),
      max_errors_(context.options.scope.max_errors),
      dead_letter_(dead_letter),
      space_(context.workers.fault_space),
      log_(context.log) {
  if (dead_letter != nullptr) dead_letter->check_writable("");
}

void FaultBudget::spend_on(const SurveyedChunk& chunk, const ChunkFaults& faults) {
  // A damaged file counts once, however many originals it holds.
  const std::pair file(faults.lines ? chunk.chunk->path : chunk.chunk->key, chunk.file_size());
  if (counted_.contains(file)) return;
  const std::uint64_t count = faults.lines ? faults.lines->count() : 1;
  if (max_errors_ && line_count_ + chunk_count_ + count > *max_errors_) {
    throw faults.first.with_remedy(remedy_for_faults(max_errors_));
  }
  counted_.insert(file);
  if (!faults.lines) {
    ++chunk_count_;
    log_.warn(fmt::format("skipped all of {}", faults.first.what()));
    if (dead_letter_ != nullptr) keep_copy_of(chunk, faults.first);
    return;
  }
  line_count_ += count;
  if (log_.shows(LogLevel::warning)) {
    faults.lines->for_each([&](const Place& place, const std::string& reason) {
      log_.warn(fmt::format("skipped {}: {}", to_string(place), reason));
    });
  }
  if (dead_letter_ == nullptr) return;
  (unwritten_lines_ ? *unwritten_lines_ : unwritten_lines_.emplace(space_)).add(*faults.lines);
}

void FaultBudget::write_dead_letters() {
  if (unwritten_lines_) unwritten_lines_->publish(*dead_letter_, "");
  unwritten_lines_.reset();
}

void FaultBudget::log_summary() const {
  if (line_count_ + chunk_count_ == 0) return;
  log_.warn(
      fmt::format("skipped {} and {}{}. If you repair a file and its size stays the same, run once "
                  "without --state to replay it",
                  counted(line_count_, "bad line"), counted(chunk_count_, "damaged chunk"),
                  dead_letter_ != nullptr ? ", kept in " + dead_letter_->location("") : ""));
}

// Copies a damaged chunk to a file of its own, so that tools that repair archives can read it.
void FaultBudget::keep_copy_of(const SurveyedChunk& chunk, const Error& damage) {
  Rejects copy(space_);
  copy.add({store_.location(chunk.chunk->key)}, damage.what(), [&](ByteSink& sink) {
    const std::string& key = chunk.chunk->key;
    const auto file =
        store_.open(key, chunk.chunk->original != nullptr ? store_.stat(key) : chunk.stat);
    std::string piece(256 * kibibyte, '\0');
    try {
      while (const std::size_t count = file->read(piece)) sink.write({piece.data(), count});
    } catch (const Error& error) {
      // A store that decodes a Content-Encoding may fail on the damage itself. The copy then holds
      // the bytes that came before the failure.
      if (error.kind() != ErrorKind::damaged) throw;
    }
  });
  copy.publish(*dead_letter_, "");
}

}  // namespace singerlake
