#pragma once

#include <stop_token>

#include "singerlake/replay/emit/emitter.hpp"
#include "singerlake/replay/merge/chunk_queue.hpp"
#include "singerlake/replay/merge/merge_heap.hpp"
#include "singerlake/replay/merge/merge_meter.hpp"
#include "singerlake/replay/merge/parallel_merge.hpp"

namespace singerlake {

// The k-way merge. It opens each chunk when the output reaches the chunk's earliest time, keeps the
// open runs in a heap, and gives the emitter their lines in order. It only compares positions; the
// workers have done everything else.
class Merge {
 public:
  // `request` says how the workers make runs. The other arguments must outlive the merge.
  Merge(Snapshot& lake, const Plan& plan, LoadRequest request, Emitter& emitter);

  void run(const std::stop_token& stop);
  std::size_t parallel_blocks() const { return parallel_blocks_; }

 private:
  void open_next_chunk();
  void emit_from_heap(const Position* barrier);
  void emit_block(const MergedBlock& block);

  const Plan& plan_;
  Emitter& emitter_;
  ChunkQueue queue_;
  MergeHeap heap_;
  MergeMeter meter_;
  ParallelMerge parallel_;
  std::size_t parallel_blocks_ = 0;
};

}  // namespace singerlake
