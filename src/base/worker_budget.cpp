#include "singerlake/base/worker_budget.hpp"

#include <algorithm>

#include "singerlake/base/size.hpp"

namespace singerlake {

WorkerBudget budget_workers(std::size_t memory_limit, std::size_t threads) {
  // Packing or unpacking a bzip2 block, with the buffers on either side.
  constexpr std::size_t worker_scratch = 13 * mebibyte;
  // The 64 MiB that we may use beyond the limit pay for the program and this many workers.
  constexpr std::size_t free_workers = 3;
  // Each worker may hold a file open, and we promise fewer than 64.
  constexpr std::size_t most_workers = 48;

  const std::size_t affordable = free_workers + (memory_limit / 2 / worker_scratch);
  const std::size_t workers =
      std::clamp<std::size_t>(threads, 1, std::min(affordable, most_workers));
  const std::size_t paid_workers = workers - std::min(workers, free_workers);
  return {workers, memory_limit - (paid_workers * worker_scratch)};
}

}  // namespace singerlake
