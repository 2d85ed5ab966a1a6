#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "singerlake/base/log.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Counts the bad lines and damaged chunks that the workers skipped, and enforces max_errors. It
// logs each fault and saves it for `dead_letter`. Only the merging thread uses it.
class FaultBudget {
 public:
  // The arguments must outlive the budget. `dead_letter` may be null. Throws if `dead_letter` is
  // not writable.
  FaultBudget(const ReplayContext& context, WritableStore* dead_letter);

  // Counts the chunk's faults. If they would exceed max_errors, this counts none of them and throws
  // the first. A chunk counts only once, however many passes open it.
  void spend_on(const SurveyedChunk& chunk, const ChunkFaults& faults);

  // Call this before each STATE, because a run that resumes from that STATE does not report the
  // same faults again.
  void write_dead_letters();
  void log_summary() const;

 private:
  void keep_copy_of(const SurveyedChunk& chunk, const Error& damage);

  const Store& store_;
  std::optional<std::uint64_t> max_errors_;
  WritableStore* dead_letter_;
  SpillSpace& space_;
  Log& log_;
  std::optional<Rejects> unwritten_lines_;
  std::set<std::pair<std::string, std::uint64_t>> counted_;  // Keys and sizes of chunks.
  std::uint64_t line_count_ = 0;
  std::uint64_t chunk_count_ = 0;
};

}  // namespace singerlake
