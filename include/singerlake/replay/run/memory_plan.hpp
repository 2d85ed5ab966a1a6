#pragma once

#include <cstddef>

namespace singerlake {

// How `memory_limit` and `threads` are shared out. It changes speed, and never output.
struct MemoryPlan {
  std::size_t workers = 1;
  std::size_t run_size = 0;       // Lines and index of one run.
  std::size_t resident_runs = 0;  // Runs past this total go to the temporary file.
  std::size_t idle_blocks = 0;    // Emptied runs' memory, kept to save page faults.
  std::size_t spill_windows = 0;  // For reading spilled runs back.
  std::size_t read_ahead = 0;     // How much to decode before the merge asks for it.
  std::size_t stashes = 0;        // For superseded lines, and as much for the rows of batches.
  std::size_t turns_before_weaving = 8;  // Short ones, for each open run.
};

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads, bool needs_stashes = false);

}  // namespace singerlake
