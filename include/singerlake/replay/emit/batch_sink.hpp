#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/replay/emit/line_sink.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Gathers each stream's rows into files, which workers write, and holds every message back until
// the files before it are complete. Only the merging thread calls it.
class Batcher {
 public:
  // The arguments must outlive the batcher. Throws if the folder cannot be written.
  Batcher(const ReplayOptions& options, const BatchOptions& batch, WorkerPool& pool,
          Output& output);

  std::uint64_t room_for(const Stream& stream) const;
  bool holds_rows_of(const Stream& stream) const { return open_.contains(stream.name); }
  void add(const Stream& stream, std::string_view rows, std::uint64_t count);
  // Sends the stream's rows, if it holds any, on their way as one BATCH.
  void seal(const Stream& stream);

  void write_lines(std::string lines);
  // Waits for all files. Once one has failed, nothing more goes out.
  void flush() { release(0); }

 private:
  // A task may outlive the batcher, so this keeps what the rows need alive.
  struct Rows {
    explicit Rows(std::shared_ptr<SpillSpace> shared) : space(std::move(shared)), bytes(*space) {}

    std::shared_ptr<SpillSpace> space;
    SpillBuffer bytes;
    std::uint64_t count = 0;
  };

  struct Message {
    std::string lines;
    std::future<void> file;  // Only a BATCH has one.
  };

  void release(std::size_t most_left);

  const Renames& renames_;
  const BatchOptions& batch_;
  WorkerPool& pool_;
  Output& output_;
  std::shared_ptr<SpillSpace> space_;
  std::string run_id_;
  std::uint64_t files_ = 0;
  std::map<std::string_view, std::unique_ptr<Rows>> open_;
  std::deque<Message> waiting_;
  bool has_failed_ = false;
};

}  // namespace singerlake
