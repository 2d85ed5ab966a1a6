#pragma once

#include <optional>

#include "singerlake/base/log.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Counts, on the merging thread, the bad lines and damaged chunks that workers have passed over,
// logs each, and keeps them for `dead_letter`.
class FaultBudget {
 public:
  // The arguments must outlive the budget. `dead_letter` may be null. Throws if it cannot be
  // written.
  FaultBudget(const ReplayContext& context, WritableStore* dead_letter);

  // Throws the chunk's first fault, and takes none of them, if they would exceed max_errors.
  void spend_on(const SurveyedChunk& chunk, const ChunkFaults& faults);

  // Call before each STATE, since a run that resumes from it does not report the same faults again.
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
  std::uint64_t line_count_ = 0;
  std::uint64_t chunk_count_ = 0;
};

}  // namespace singerlake
