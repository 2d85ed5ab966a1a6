#include "singerlake/replay/memory_plan.hpp"

#include <algorithm>

#include "singerlake/base/size.hpp"

namespace singerlake {

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads) {
  // A bzip2 block in three forms, line buffers, a parser, and a run being built and sorted.
  constexpr std::size_t worker_scratch = 13 * mebibyte;
  // The 64 MiB that we may use beyond the limit pay for the program and this many workers.
  constexpr std::size_t free_workers = 3;
  // Each worker holds a file open, and we promise fewer than 64.
  constexpr std::size_t most_workers = 48;

  MemoryPlan plan;
  const std::size_t affordable = free_workers + (memory_limit / 2 / worker_scratch);
  plan.workers = std::clamp<std::size_t>(threads, 1, std::min(affordable, most_workers));
  const std::size_t paid_workers = plan.workers - std::min(plan.workers, free_workers);
  const std::size_t shared = memory_limit - (paid_workers * worker_scratch);

  plan.run_size = 2 * mebibyte;
  plan.resident_runs = shared / 4 * 3;
  plan.idle_blocks = shared / 8;
  plan.spill_windows = (shared / 8) + (4 * mebibyte);
  plan.read_ahead = std::min(plan.resident_runs / 2, plan.workers * 8 * mebibyte);
  return plan;
}

}  // namespace singerlake
