#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/lake/message_reader.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/replay/run/run_memory.hpp"
#include "singerlake/replay/run/spill.hpp"

namespace singerlake {

// The threads and the memory that read a lake. They keep no state from one pass to the next, so a
// process needs only one Workers object. It must outlive every run that is made with it.
class Workers : private bzip2::SpareWorkers {
 public:
  explicit Workers(Resources given)
      : resources(std::move(given)),
        memory(resources.memory),
        spill(resources.temp_dir, resources.memory.spill_windows),
        fault_space(resources.temp_dir, 2 * mebibyte),
        pool(resources.memory.workers) {
    for (std::size_t worker = 0; worker < pool.size(); ++worker)
      readers.emplace_back(resources.max_line_size).accept_help(*this);
  }

  const Resources resources;
  RunMemory memory;
  Spill spill;
  SpillSpace fault_space;             // Holds bad lines until they go to dead_letter.
  std::deque<MessageReader> readers;  // One for each worker.

 private:
  // A worker that has no chunk helps one that is decoding a bzip2 file.
  std::size_t count() const override { return pool.idle_count() + helping_; }
  void post(std::function<void(bzip2::BlockDecoder&)> task) override {
    pool.post([this, task = std::move(task)](std::size_t worker) {
      ++helping_;
      task(readers[worker].block_decoder());
      --helping_;
    });
  }

  std::atomic<std::size_t> helping_ = 0;

 public:
  WorkerPool pool;  // This comes last, so that the threads end before the members that they use.
};

}  // namespace singerlake
