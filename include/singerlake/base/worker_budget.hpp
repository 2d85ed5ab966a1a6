#pragma once

#include <cstddef>

namespace singerlake {

struct WorkerBudget {
  std::size_t workers = 1;
  std::size_t shared_memory = 0;  // What the workers' scratch memory leaves of the limit.
};

// As many workers, up to `threads`, as fit in half of `memory_limit`.
WorkerBudget budget_workers(std::size_t memory_limit, std::size_t threads);

}  // namespace singerlake
