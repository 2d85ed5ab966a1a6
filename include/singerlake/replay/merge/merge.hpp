#pragma once

#include <cstdint>
#include <span>
#include <stop_token>

#include "singerlake/replay/emit/emitter.hpp"
#include "singerlake/replay/emit/fault_budget.hpp"
#include "singerlake/replay/merge/chunk_queue.hpp"
#include "singerlake/replay/merge/merge_heap.hpp"
#include "singerlake/replay/merge/merge_meter.hpp"
#include "singerlake/replay/merge/parallel_merge.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/singer/metrics.hpp"

namespace singerlake {

// The merging thread. It only compares and writes; the workers have done the rest.
class Merge {
 public:
  // The arguments must outlive the merge.
  Merge(LakeSession& lake, const Plan& plan, const ReplayOptions& options, Emitter& emitter,
        Output& output, FaultBudget& faults, Metrics& metrics, Progress& progress);

  void run(const std::stop_token& stop);

  Notices notices;
  std::size_t chunks_read = 0;
  std::size_t parallel_merges = 0;

 private:
  bool is_at_limit() const { return emitter_.record_count() == options_.limit; }
  void open_next_chunk();
  void pass_over_faults(const SurveyedChunk& chunk, const ChunkContents& contents);
  void take_stretch(const Position* barrier);
  void send_weave(MergedBlock weave, const std::stop_token& stop);
  std::size_t send_front_of_weave(Run& run, std::span<const std::uint32_t> ranks);
  std::size_t most_at_once(const Stream& stream) const;
  void send(Run& run, std::size_t count, std::size_t last_rank);
  void on_records_sent();
  bool has_its_sample(const Stream& stream) const;
  bool has_given_its_samples(const SurveyedChunk& chunk) const;

  FaultBudget& faults_;
  const Listing& listing_;
  const Plan& plan_;
  const ReplayOptions& options_;
  Emitter& emitter_;
  Output& output_;
  Metrics& metrics_;
  ChunkQueue queue_;
  MergeHeap heap_;
  MergeMeter meter_;
  ParallelMerge parallel_;
  std::uint64_t next_look_at_clock_ = 0;
};

}  // namespace singerlake
