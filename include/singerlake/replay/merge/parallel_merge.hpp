#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <vector>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/replay/merge/merge_heap.hpp"
#include "singerlake/replay/merge/merge_meter.hpp"
#include "singerlake/replay/run/run_memory.hpp"

namespace singerlake {

// Lines of several chunks, merged into one run.
struct MergedBlock {
  std::unique_ptr<Run> run;
  std::vector<std::uint32_t> chunk_ranks;  // One for each entry.
};

// Moves the work of merging to the workers when runs take turns every few lines.
//
// Usually one run wins for a long stretch, which the merging thread sends in one write. But if
// chunks overlap closely, that thread must compare and copy every line, and becomes the bottleneck.
// After enough short stretches in a row, this class takes over:
//
// 1. It picks an end position so that the lines before it, from all runs, fit in one block. For
//    that it gives each run a quota of bytes, which it adjusts to keep the blocks nearly full.
// 2. It removes those lines from the heap, as one slice from each run. This needs only binary
//    searches, and copies no line.
// 3. A worker merges the slices into a block, which the emitter then takes as a single stretch.
//
// The output is the same as without it. A block holds every remaining line before its end position,
// and that position is never past the earliest one that an unopened chunk can hold. So each block
// comes before the next block, and before all that is left in the heap.
//
// The blocks in progress count against the memory budget for runs, part of which is kept for them.
// The worker itself reads the slices of spilled runs. If so many runs are spilled that their
// windows hold only a few lines, no block is worth making, and the merging thread does the work.
//
// Only the merging thread calls this class.
class ParallelMerge {
 public:
  // The arguments must outlive this object, and `memory` must also outlive its tasks.
  ParallelMerge(MergeHeap& heap, RunMemory& memory, WorkerPool& pool, MergeMeter& meter)
      : heap_(heap), memory_(memory), pool_(pool), meter_(meter) {}

  // Call this after the merging thread has itself sent `size` bytes with this header from the heap.
  void note_stretch(const MessageHeader& header, std::size_t size, bool is_routine);
  // Starts as many blocks as are worthwhile, from the lines before `barrier` if there is one.
  void work_ahead(const Position* barrier);

  bool has_block() const { return !blocks_.empty(); }
  // Waits for the next block. has_block() must be true.
  MergedBlock take();

 private:
  class Slice;
  using Slices = std::vector<std::shared_ptr<Slice>>;

  Slices take_slices(const Position* barrier);
  static MergedBlock merge_slices(Slices slices, RunMemory& memory);

  MergeHeap& heap_;
  RunMemory& memory_;
  WorkerPool& pool_;
  MergeMeter& meter_;
  std::deque<std::future<MergedBlock>> blocks_;
  const MessageHeader* last_header_ = nullptr;
  // Counts the consecutive short stretches that a merged block could have sent in one piece.
  std::size_t short_stretches_ = 0;
  std::size_t quota_ = 0;  // The most bytes that one run may add to the next block.
};

}  // namespace singerlake
