#pragma once

#include <optional>
#include <string>
#include <vector>

#include "singerlake/ingest/context.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {

// Splits the messages of one stream into chunks.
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
  // has_schema() must be true. `line` is stored exactly as it is given.
  void add_record(std::string_view line, Instant time);
  // A record that states no time is given the time at which we received it, so a later record with
  // an older time of its own will be replayed before it. Returns true the first time that this
  // happens in the stream.
  bool is_first_to_overtake(Instant time, bool is_time_of_receipt);
  // The message is held back until the stream has a SCHEMA and, if the message has no time, until
  // there is a record to take one from.
  void add_activation(Activation activation);

  void flush() override;
  // Call this at the end of the input. If the stream had a SCHEMA but no other messages, and the
  // lake has no chunk of it, this stores the SCHEMA alone, so that a replay creates the table.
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
