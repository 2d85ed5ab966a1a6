#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <istream>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace singerlake {

// Threads that run tasks in the order given. A task is told which worker runs it, so that it can
// use that worker's scratch memory without a lock. No task may wait for its own pool.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t workers);
  // Drops the tasks that have not begun, and waits for those that have.
  ~WorkerPool();

  std::size_t size() const { return threads_.size(); }
  std::size_t idle_count() const { return idle_; }

  // `task` is called with the worker's number. The future gives its result, or its exception.
  template <typename Task>
  auto submit(Task task) {
    using Packaged = std::packaged_task<std::invoke_result_t<Task&, std::size_t>(std::size_t)>;
    const auto packaged = std::make_shared<Packaged>(std::move(task));
    auto result = packaged->get_future();
    post([packaged](std::size_t worker) { (*packaged)(worker); });
    return result;
  }

  // Queues a task whose result nobody waits for. The task must not throw.
  void post(std::function<void(std::size_t worker)> task);

  // Drops the tasks that have not begun, and waits for those that have. The pool stays usable.
  void cancel();

  // Calls `body` for each index below `count`, and waits. If calls throw, the error of the lowest
  // index is rethrown, so the outcome does not depend on timing.
  void for_each_index(std::size_t count,
                      const std::function<void(std::size_t index, std::size_t worker)>& body);

 private:
  void work(const std::stop_token& stop, std::size_t worker);

  std::atomic<std::size_t> idle_ = 0;
  std::mutex mutex_;
  std::condition_variable_any task_posted_;
  std::condition_variable task_ended_;
  std::deque<std::function<void(std::size_t)>> tasks_;
  // Declared last, so that the threads end before the members that they use are destroyed.
  std::vector<std::jthread> threads_;
};

// Returns the number of cores that this process may use, given its CPU affinity and its cgroup's
// quota.
std::size_t usable_cores();

// Returns the least CPU quota, in whole cores, of a process's cgroups and their parents.
// `memberships` is the text of its /proc/self/cgroup, and `root` is where cgroups are mounted.
std::optional<std::size_t> cgroup_core_quota(std::istream& memberships, const std::string& root);

struct WorkerBudget {
  std::size_t workers = 1;
  // The part of the limit that is left after the workers' scratch memory.
  std::size_t shared_memory = 0;
};

// Chooses the number of workers: up to `threads`, as long as their scratch memory fits in half of
// `memory_limit`. The first three workers do not count against the limit.
WorkerBudget budget_workers(std::size_t memory_limit, std::size_t threads);

}  // namespace singerlake
