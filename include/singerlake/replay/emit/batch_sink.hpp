#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <string>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/replay/emit/batch_format.hpp"
#include "singerlake/replay/emit/line_sink.hpp"
#include "singerlake/replay/emit/record_sink.hpp"
#include "singerlake/replay/load/workers.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Writes each stream's rows to files of one BatchFormat, and sends a BATCH message for each file.
// Workers write the files, and every message waits until the files before it are complete. Once a
// file has failed, nothing more goes out.
class BatchSink : public RecordSink {
 public:
  // The arguments must outlive the sink. Throws if the folder cannot be written.
  BatchSink(const BatchOptions& batch, const Transform& transform, Workers& workers,
            Output& output);

  bool passes_lines_through() const override { return false; }
  RowEncoderFactory row_encoder(const PlannedSchemas& schemas) override {
    return format_->row_encoder(schemas);
  }
  void schema(const Stream& stream, std::string line) override;
  void activate(const Stream& stream, std::string line) override {
    schema(stream, std::move(line));
  }
  void rows(const Stream& stream, Lines rows, std::uint64_t count) override;
  void checkpoint(std::string line) override { enqueue({std::move(line)}); }
  std::uint64_t room_for(const Stream& stream) const override;
  bool holds_rows_of(const Stream& stream) const override { return open_.contains(stream.name); }
  void flush() override { output_.flush(); }
  void release_rows() override;
  void finish() override { send_ready(0); }

 private:
  // The rows of one file. A task may outlive the sink, so the rows share ownership of their space.
  struct Rows {
    Rows(const Stream& of, std::shared_ptr<SpillSpace> shared)
        : stream(&of), space(std::move(shared)), bytes(*space) {}

    const Stream* stream;  // It is only compared.
    std::shared_ptr<SpillSpace> space;
    SpillBuffer bytes;
    std::uint64_t count = 0;
  };

  struct Message {
    std::string lines;
    std::future<void> file;           // Only a BATCH message has a file to wait for.
    std::shared_ptr<Rows> full_rows;  // The rows of that file, if they are a whole batch.
  };

  void seal(std::string_view stream);
  void enqueue(Message message);
  void send_ready(std::size_t most_left);

  const Transform& transform_;
  const BatchOptions& batch_;
  std::unique_ptr<BatchFormat> format_;
  WorkerPool& pool_;
  Output& output_;
  std::shared_ptr<SpillSpace> space_;
  std::string run_id_;
  std::uint64_t files_ = 0;
  std::map<std::string_view, std::shared_ptr<Rows>> open_;
  // A stream that has filled one file will likely fill another. It reuses the memory, because fresh
  // pages cost more than all the work on them.
  std::shared_ptr<Rows> spare_;
  std::deque<Message> waiting_;
  bool has_failed_ = false;
};

}  // namespace singerlake
