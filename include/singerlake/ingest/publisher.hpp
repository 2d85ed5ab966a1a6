#pragma once

#include <deque>
#include <future>
#include <memory>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/ingest/open_chunk.hpp"
#include "singerlake/lake/chunk_writer.hpp"
#include "singerlake/lake/rejects.hpp"

namespace singerlake {

// Writes chunks and rejected lines to the lake, and echoes states, on a thread of its own. Jobs run
// strictly in the order given, and once a write to the lake has failed, all later jobs are skipped.
// So when a state is echoed, everything that was queued before it is durable.
class Publisher {
 public:
  // The arguments must outlive the publisher. Throws if the lake cannot be written.
  Publisher(WritableStore& store, const IngestOptions& options, ByteSink& state_output);

  // These queue a job, and block while the queue is full. They do not throw if a job fails; check()
  // does.
  void publish(SealedChunk chunk);
  void publish_if_stream_has_none(SealedChunk chunk);
  void publish(std::unique_ptr<Rejects> rejects);
  void echo(std::shared_ptr<const std::string> state);

  // Throws if a job has failed.
  void check() const;
  void wait_until_idle();

  std::string rejects_location() const { return store_.location(rejects_folder_); }
  // Call these only after wait_until_idle().
  std::uint64_t chunks_written() const {
    ASSERT(jobs_.empty());
    return chunks_written_;
  }
  std::uint64_t bytes_written() const {
    ASSERT(jobs_.empty());
    return bytes_written_;
  }

 private:
  void enqueue(auto job);
  void write(SealedChunk& chunk);
  void note_failure();

  WritableStore& store_;
  ChunkWriter chunks_;
  std::string rejects_folder_;
  ByteSink& state_output_;
  std::uint64_t chunks_written_ = 0;
  std::uint64_t bytes_written_ = 0;
  bool lake_has_failed_ = false;

  mutable std::mutex mutex_;
  std::exception_ptr failure_;
  std::deque<std::future<void>> jobs_;
  WorkerPool thread_{1};
};

}  // namespace singerlake
