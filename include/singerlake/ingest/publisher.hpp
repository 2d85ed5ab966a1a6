#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <memory>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/ingest/open_chunk.hpp"
#include "singerlake/lake/chunk_writer.hpp"
#include "singerlake/lake/rejects.hpp"

namespace singerlake {

// Makes things durable on a thread of its own, strictly in the order given, and does nothing more
// once one has failed. So when a state is echoed, everything given before it is in the lake.
class Publisher {
 public:
  // The arguments must outlive the publisher. Throws if the lake cannot be written.
  Publisher(WritableStore& store, const IngestOptions& options, ByteSink& state_output);

  // These wait while many jobs are queued, and throw nothing: check() does.
  void publish(SealedChunk chunk);
  void publish_if_stream_has_none(SealedChunk chunk);
  void publish(std::unique_ptr<Rejects> rejects);
  void echo(std::shared_ptr<const std::string> state);

  // Throws the first failure so far.
  void check() const;
  void wait_until_idle();

  std::string rejects_location() const { return store_.location(rejects_folder_); }
  // Call these only when idle.
  std::uint64_t chunks_written() const { return chunks_written_; }
  std::uint64_t bytes_written() const { return bytes_written_; }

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
