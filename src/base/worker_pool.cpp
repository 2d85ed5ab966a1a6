#include "singerlake/base/worker_pool.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <fstream>

#include <sched.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::optional<std::size_t> quota_in(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {  // Try cgroup v1.
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

WorkerPool::WorkerPool(std::size_t workers) {
  for (std::size_t worker = 0; worker < workers; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { work(stop, worker); });
  }
}

// Ask all threads to stop first. The jthread destructors alone would stop and join them one by one,
// and meanwhile the later threads would go on taking tasks.
WorkerPool::~WorkerPool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void WorkerPool::post(std::function<void(std::size_t)> task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  task_posted_.notify_one();
}

void WorkerPool::cancel() {
  std::unique_lock lock(mutex_);
  tasks_.clear();
  task_ended_.wait(lock, [this] { return tasks_.empty() && idle_ == size(); });
}

void WorkerPool::for_each_index(std::size_t count,
                                const std::function<void(std::size_t, std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;  // Guards `running`, `failed_index` and `failure`.
  std::size_t running = size();
  std::size_t failed_index = count;
  std::exception_ptr failure;
  std::condition_variable finished;

  const auto take_indexes = [&](std::size_t worker) {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        body(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
    const std::scoped_lock lock(mutex);
    --running;
    finished.notify_one();
  };
  for (std::size_t i = 0; i < size(); ++i) post(take_indexes);

  std::unique_lock lock(mutex);
  finished.wait(lock, [&] { return running == 0; });
  if (failure) std::rethrow_exception(failure);
}

void WorkerPool::work(const std::stop_token& stop, std::size_t worker) {
  while (true) {
    std::unique_lock lock(mutex_);
    ++idle_;
    task_ended_.notify_all();
    task_posted_.wait(lock, stop, [this] { return !tasks_.empty(); });
    --idle_;
    if (stop.stop_requested()) return;
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task(worker);
  }
}

std::optional<std::size_t> cgroup_core_quota(std::istream& memberships, const std::string& root) {
  std::optional<std::size_t> least;
  const auto visit = [&](const std::string& mount, std::string group) {
    for (std::size_t slash = group.size(); slash != std::string::npos; slash = group.rfind('/')) {
      group.resize(slash);
      const auto quota = quota_in(mount + group);
      if (quota && (!least || *quota < *least)) least = quota;
    }
  };
  std::string number;
  std::string controllers;
  std::string group;
  while (
      std::getline(std::getline(std::getline(memberships, number, ':'), controllers, ':'), group)) {
    if (controllers.empty()) visit(root, group);  // This line is for cgroup v2.
    if (std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    // Hosts and containers do not agree on the name of the folder.
    for (const char* name : {"/cpu", "/cpu,cpuacct", "/cpuacct,cpu"}) visit(root + name, group);
  }
  return least;
}

std::size_t usable_cores() {
  cpu_set_t allowed;
  const std::size_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                                : std::thread::hardware_concurrency();
  std::ifstream memberships("/proc/self/cgroup");
  const std::size_t quota = cgroup_core_quota(memberships, "/sys/fs/cgroup").value_or(cores);
  return std::max<std::size_t>(std::min(cores, quota), 1);
}

WorkerBudget budget_workers(std::size_t memory_limit, std::size_t threads) {
  // The memory needed to compress or decompress a bzip2 block, with its input and output buffers.
  constexpr std::size_t worker_scratch = 13 * mebibyte;
  // We may use 64 MiB beyond the limit. That covers the program itself and this many workers.
  constexpr std::size_t free_workers = 3;
  // Each worker may hold a file open, and we promise to keep fewer than 64 files open.
  constexpr std::size_t most_workers = 48;

  const std::size_t affordable = free_workers + (memory_limit / 2 / worker_scratch);
  const std::size_t workers =
      std::clamp<std::size_t>(threads, 1, std::min(affordable, most_workers));
  const std::size_t paid_workers = workers - std::min(workers, free_workers);
  return {workers, memory_limit - (paid_workers * worker_scratch)};
}

}  // namespace singerlake
