#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// How `memory_limit` and `threads` are shared out. It changes speed, and never output.
struct MemoryPlan {
  std::size_t workers = 1;
  std::size_t run_size = 0;       // Lines and index of one run.
  std::size_t resident_runs = 0;  // Runs past this total go to the temporary file.
  std::size_t idle_blocks = 0;    // Emptied runs' memory, kept to save page faults.
  std::size_t spill_windows = 0;  // For reading spilled runs back.
  std::size_t read_ahead = 0;     // How much to decode before the merge asks for it.
  std::size_t spill_buffers = 0;  // For superseded lines, and as much for the rows of batches.
  std::size_t turns_before_parallel = 8;  // Short ones, for each open run.
};

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads, bool needs_buffers = false);

// The budget for runs in memory, and the blocks that they are built in. It must outlive its runs.
// Safe to share between threads.
class RunMemory {
 public:
  explicit RunMemory(const MemoryPlan& plan) : plan_(plan) {}

  const MemoryPlan& plan() const { return plan_; }
  std::size_t block_size() const { return plan_.run_size; }
  Buffer<char> take_block();
  void give_back(Buffer<char> block);

  // A run of the image in `block`, or null if the budget has no room for it. The run may take
  // `block` over. A `speculative` one, which can be made again, gets only half of the budget.
  std::unique_ptr<Run> try_to_keep(Buffer<char>& block, RunImage image, bool speculative);
  // The same, for a caller who has made sure of the room.
  std::unique_ptr<Run> keep(Buffer<char> block, RunImage image);
  bool has_room_for_blocks(std::size_t count) const {
    return used_ + (count * block_size()) <= plan_.resident_runs;
  }
  bool has_speculative_room() const { return used_ + block_size() <= plan_.resident_runs / 2; }

 private:
  class ResidentRun;

  MemoryPlan plan_;
  std::atomic<std::size_t> used_ = 0;
  std::mutex mutex_;
  std::vector<Buffer<char>> idle_;
};

}  // namespace singerlake
