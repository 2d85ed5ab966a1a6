#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/ingest/context.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {

// Cuts the messages of one stream into chunks.
class StreamWriter : public StateWatermark::Holder {
 public:
  struct Activation {
    std::string line;
    std::uint64_t line_number = 0;
    StatedTime stated;
  };

  // `context` must outlive the writer.
  StreamWriter(std::string stream, IngestContext& context)
      : stream_(std::move(stream)), context_(context) {}

  bool has_schema() const { return !schema_line_.empty(); }
  std::size_t schema_identity() const { return schema_identity_; }
  // A SCHEMA with a new `identity` starts a new chunk.
  void set_schema(std::string line, std::size_t identity);
  // There must be a schema. `line` is final.
  void add_record(std::string_view line, Instant time);
  // Whether this record is the first to sort before one that was given the time of receipt.
  bool is_first_to_overtake(Instant time, bool is_time_of_receipt);
  // It waits, if need be, for a SCHEMA and for a record to take its time from.
  void add_activation(Activation activation);

  void flush() override;
  // For the end of the input: keeps a stream that never had a record, so a replay creates its
  // table.
  void keep_schema_if_unused();

  std::uint64_t records() const { return records_; }
  std::optional<Activation> take_activation_without_schema();

 private:
  void release_activations(std::optional<Instant> time_if_none);
  void add_line(std::string_view line, Instant time, bool is_record);
  void seal();

  std::string stream_;
  IngestContext& context_;
  std::string schema_line_;
  std::size_t schema_identity_ = 0;
  std::optional<OpenChunk> chunk_;
  StateWatermark::Ticket ticket_;
  std::vector<Activation> waiting_;
  std::optional<Instant> greatest_time_;
  std::optional<Instant> last_time_of_receipt_;
  bool was_overtaken_ = false;
  std::uint64_t records_ = 0;
  bool has_written_ = false;
};

}  // namespace singerlake
