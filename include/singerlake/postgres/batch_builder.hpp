#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/postgres/batch.hpp"
#include "singerlake/postgres/row_converter.hpp"
#include "singerlake/singer/envelope.hpp"

namespace singerlake::postgres {

// Gathers messages into a batch. Records are copied into blocks, and a worker converts each block
// as soon as it is full. For the reading thread.
class BatchBuilder {
 public:
  // The arguments must outlive the builder, and `converter` its tasks too.
  BatchBuilder(const RowConverter& converter, WorkerPool& workers)
      : converter_(converter), workers_(workers) {}

  // `columns` is how many the version has.
  void add_record(const std::shared_ptr<StreamVersion>& version, std::size_t columns,
                  std::string_view line, const Envelope& envelope, const Place& place,
                  bool is_from_batch_file);
  // `size` is about how much memory the message takes.
  void add_event(decltype(Event::message) message, const Place& place, std::size_t size);

  // Returns about how many bytes the batch can take at worst, with its converted rows.
  std::size_t size() const { return size_; }
  Batch take();

 private:
  std::string_view keep(std::string_view text);
  void seal_block();

  const RowConverter& converter_;
  WorkerPool& workers_;
  Batch batch_;
  std::size_t size_ = 0;
  std::uint64_t ordinal_ = 0;
  std::string quoted_time_;

  std::shared_ptr<Buffer<char>> text_;  // These four are the open block.
  std::size_t text_size_ = 0;
  std::vector<Segment> segments_;
  std::unordered_map<const StreamVersion*, std::size_t> segment_of_;
};

}  // namespace singerlake::postgres
