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

// Where runs take turns every few lines, the merging thread would have to compare and copy each
// line. So the weaver cuts the front off the heap, a block's worth at a time, and has workers merge
// it. Weaves come out in order, and before all that is left in the heap. Only the merging thread
// calls it.
class ParallelMerge {
 public:
  // The arguments must outlive the weaver, and `memory` its tasks too.
  ParallelMerge(MergeHeap& heap, RunMemory& memory, WorkerPool& pool, MergeMeter& meter)
      : heap_(heap), memory_(memory), pool_(pool), meter_(meter) {}

  // The merging thread has itself taken `size` bytes with this header from the top.
  void note_stretch(const MessageHeader& header, std::size_t size, bool is_routine);
  // Starts as many weaves as pay, of lines before `barrier` if there is one.
  void work_ahead(const Position* barrier);

  bool has_block() const { return !blocks_.empty(); }
  MergedBlock take();

 private:
  struct Slice {
    std::shared_ptr<Run> run;
    std::size_t chunk_rank;
  };
  std::vector<Slice> take_slices(const Position* barrier);
  static MergedBlock merge_slices(std::vector<Slice> slices, RunMemory& memory);

  MergeHeap& heap_;
  RunMemory& memory_;
  WorkerPool& pool_;
  MergeMeter& meter_;
  std::deque<std::future<MergedBlock>> blocks_;
  const MessageHeader* last_header_ = nullptr;
  std::size_t short_stretches_ = 0;  // In a row, and of the kind that a weave sends in one piece.
  std::size_t quota_ = 0;            // The most that one run may give to the next weave.
};

}  // namespace singerlake
