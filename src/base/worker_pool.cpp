#include "singerlake/base/worker_pool.hpp"

#include <atomic>
#include <exception>

namespace singerlake {

WorkerPool::WorkerPool(std::size_t workers) {
  for (std::size_t worker = 0; worker < workers; ++worker) {
    threads_.emplace_back([this, worker](const std::stop_token& stop) { work(stop, worker); });
  }
}

// Left to themselves, the threads would be stopped and joined one by one, and meanwhile the later
// ones would go on taking tasks.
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

void WorkerPool::for_each_index(std::size_t count,
                                const std::function<void(std::size_t, std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;  // Guards the three below.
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
    task_posted_.wait(lock, stop, [this] { return !tasks_.empty(); });
    --idle_;
    if (stop.stop_requested()) return;
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task(worker);
  }
}

}  // namespace singerlake
