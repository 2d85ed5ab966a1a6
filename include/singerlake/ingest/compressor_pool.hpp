#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/ingest/options.hpp"

namespace singerlake {

using CompressedMember = std::future<std::unique_ptr<SpillBuffer>>;

// Compresses the members of chunks in parallel.
class CompressorPool {
 public:
  explicit CompressorPool(const IngestOptions& options)
      : codec_(options.codec),
        space_(options.temp_dir, options.buffer_budget),
        pool_(options.workers) {}

  SpillSpace& space() { return space_; }

  // Blocks while the workers are behind. That stops us from reading, which slows the tap down.
  CompressedMember compress(std::unique_ptr<SpillBuffer> plain);

 private:
  Codec codec_;
  SpillSpace space_;
  std::mutex mutex_;
  std::condition_variable job_started_;
  std::size_t waiting_jobs_ = 0;
  WorkerPool pool_;
};

}  // namespace singerlake
