#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/ingest/options.hpp"

namespace singerlake {

using PackedMember = std::future<std::unique_ptr<Stash>>;

// Compresses pieces of chunks on all workers.
class Packer {
 public:
  explicit Packer(const IngestOptions& options)
      : codec_(options.codec),
        space_(options.temp_dir, options.stash_budget),
        pool_(options.workers) {}

  StashSpace& space() { return space_; }

  // Waits while the workers are behind, which in turn holds the tap back.
  PackedMember pack(std::unique_ptr<Stash> plain);

 private:
  Codec codec_;
  StashSpace space_;
  std::mutex mutex_;
  std::condition_variable job_started_;
  std::size_t waiting_jobs_ = 0;
  WorkerPool pool_;
};

}  // namespace singerlake
