#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/codec/bzip2/speculative_decoder.hpp"
#include "singerlake/lake/message_reader.hpp"

namespace singerlake {

// Lends the workers that have no chunk to those that are decoding a bzip2 file.
class IdleReaders : public bzip2::SpareWorkers {
 public:
  // `readers` has one for each worker. Both arguments must outlive the tasks that are posted.
  IdleReaders(WorkerPool& pool, const std::vector<std::unique_ptr<MessageReader>>& readers)
      : pool_(pool), readers_(readers) {}

  std::size_t count() const override { return pool_.idle_count() + helping_; }

  void post(std::function<void(bzip2::BlockDecoder&)> task) override {
    pool_.post([this, task = std::move(task)](std::size_t worker) {
      ++helping_;
      task(readers_[worker]->block_decoder());
      --helping_;
    });
  }

 private:
  WorkerPool& pool_;
  const std::vector<std::unique_ptr<MessageReader>>& readers_;
  std::atomic<std::size_t> helping_ = 0;
};

}  // namespace singerlake
