#include "singerlake/replay/run/memory_plan.hpp"

#include <algorithm>

#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_budget.hpp"

namespace singerlake {

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads, bool needs_stashes) {
  const auto [workers, shared] = budget_workers(memory_limit, threads);
  MemoryPlan plan{.workers = workers, .run_size = 2 * mebibyte};
  plan.resident_runs = shared / 4 * 3;
  if (needs_stashes) {
    // Each of the two may take half as much again, and is copied as it grows.
    plan.stashes = (plan.resident_runs / 12) + mebibyte;
    plan.resident_runs = plan.resident_runs / 8 * 5;
  }
  plan.idle_blocks = shared / 8;
  plan.spill_windows = (shared / 8) + (4 * mebibyte);
  plan.read_ahead = std::min(plan.resident_runs / 2, workers * 8 * mebibyte);
  return plan;
}

}  // namespace singerlake
