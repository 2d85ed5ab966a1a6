#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>

#include "singerlake/base/buffer.hpp"
#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// How `memory_limit` and `threads` are divided up. Sizes are in bytes. The plan affects the speed,
// but never the output.
struct MemoryPlan {
  std::size_t workers = 1;
  std::size_t run_size = 0;  // The size of a block, which holds the lines and entries of one run.
  std::size_t resident_runs = 0;  // Runs beyond this total go to the temporary file.
  std::size_t merged_blocks = 0;  // This part of `resident_runs` is only for the parallel merge.
  std::size_t idle_blocks = 0;    // Empty blocks are kept up to this total, to avoid page faults.
  std::size_t spill_windows = 0;  // The total for the buffers that read spilled runs back.
  std::size_t read_ahead = 0;     // How much to decode before the merge asks for it.
  // The budget for the numbers of superseded lines. The rows of batches get the same amount.
  std::size_t spill_buffers = 0;
  // The parallel merge starts after this many short stretches in a row for each open run.
  std::size_t turns_before_parallel = 8;

  // One is being sent while the workers make the others. Six at once are faster than any pipe.
  std::size_t most_merged_blocks() const { return std::min<std::size_t>(workers + 1, 6); }
};

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads, bool needs_buffers = false);

// Holds the memory budget for runs, and recycles the blocks that runs are built in.
//
// A worker takes a block, fills it with a run, and calls try_to_keep(). If the budget has room, the
// run stays in memory until the merge has consumed it. If not, the worker spills the run to the
// temporary file, or discards it if the chunk can be read again later. A run that fills more than
// three quarters of its block keeps the block. A smaller run is copied to an allocation of its own
// size, so that thousands of small chunks do not each occupy a block. While runs take no more than
// an eighth of the budget, a quarter of a block is enough, because from there on the copy costs
// more time than a fresh block.
//
// When a run ends, its block joins a list of idle blocks, because a fresh block costs page faults.
// A block whose pages were given to a pipe needs more care. Output gives them with vmsplice(2),
// which saves a copy because the pipe refers to our pages instead of copying them. The target may
// read those pages at any later time, and nothing tells us when it has. If a worker built a new run
// in them, the target could read the new bytes in place of the old. So take_block() discards the
// pages of such a block, and the kernel frees them once the pipe is done with them. For the same
// reason, only a block that has a mapping of its own may be given away: malloc would hand its
// memory out again.
//
// The worker discards the pages just before it needs new ones, because Linux keeps a list of free
// pages for each core, and so hands the same page straight back. If the merging thread freed them,
// a replay would go through three times as much physical memory, and a virtual machine is slow to
// provide memory that it has not used lately.
//
// A RunMemory must outlive its runs. It is safe to share between threads.
class RunMemory {
 public:
  explicit RunMemory(const MemoryPlan& plan) : plan_(plan) {}

  const MemoryPlan& plan() const { return plan_; }
  std::size_t block_size() const { return plan_.run_size; }
  Buffer<char> take_block();
  void give_back(Buffer<char> block, bool is_given = false);

  // Returns a run for the image in `block`, or null if the budget has no room for it. The run may
  // take ownership of `block`. A `speculative` run is one that can be made again later, and it is
  // kept only while the total stays within half of the budget.
  std::unique_ptr<Run> try_to_keep(Buffer<char>& block, RunImage image, bool speculative);
  // Like try_to_keep(), but never refuses. The caller must have checked has_room_for_blocks().
  std::unique_ptr<Run> keep(Buffer<char> block, RunImage image);
  bool has_room_for_blocks(std::size_t count) const {
    const std::size_t size = count * block_size();
    return size <= plan_.merged_blocks || used_ + size <= plan_.resident_runs;
  }
  bool has_speculative_room() const { return used_ + block_size() <= plan_.resident_runs / 2; }

 private:
  class ResidentRun;
  struct IdleBlock {
    Buffer<char> block;
    bool is_given;
  };

  MemoryPlan plan_;
  std::atomic<std::size_t> used_ = 0;
  std::mutex mutex_;
  std::deque<IdleBlock> idle_;
};

}  // namespace singerlake
