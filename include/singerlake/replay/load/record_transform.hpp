#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/singer/projector.hpp"

namespace singerlake {

// The three properties that add_record_metadata puts in each record.
class SourceMetadata {
 public:
  SourceMetadata(const std::string& path, Instant stored_at);

  // The result is valid until the next call.
  const AddedMembers& for_line(std::uint64_t line_number);

  static std::vector<std::string> names();
  static void add_to_schema(Json& schema);

 private:
  AddedMembers members_;
  std::size_t shared_size_ = 0;  // The size of the text before the line number, which comes last.
};

// Turns the stored lines of one chunk into output lines. It applies renames, selection, metadata,
// sanitize and masks, and normalizes the message's type and time for targets. A line that needs no
// change is not copied.
class RecordTransform {
 public:
  // `transform` must outlive this.
  RecordTransform(const Transform& transform, const Chunk& chunk, const FileStat& stat);

  // Returns false if the steps would leave this RECORD as it is, and have nothing to report. The
  // caller may then skip them, so examine() must know of every setting that they apply.
  bool may_change(const TimedMessage& message) {
    if (message.header != examined_header_) examine(*message.header);
    return has_steps_ || message.faults.any() || message.has_non_finite_number;
  }

  // These are the three steps, in their order. Filters need the line as it is between them. Each
  // result is valid until the same step is called again.
  // Throws ErrorKind::bad_line if renames would lose a value.
  std::string_view rename(const TimedMessage& message);
  std::string_view edit(const TimedMessage& message, std::string_view line);
  std::string_view mask(const TimedMessage& message, std::string_view line);

  std::string_view apply(const TimedMessage& message) {
    return mask(message, edit(message, rename(message)));
  }
  // Returns a property that was dropped from the last line because the catalog lacks it. The result
  // is empty if there was none.
  std::string_view held_back() const { return held_back_; }
  bool has_sanitized() const { return has_sanitized_; }
  std::string_view misshapen() const { return mask_ != nullptr ? masker_->misshapen() : ""; }

 private:
  void examine(const MessageHeader& header);

  const Transform& transform_;
  std::optional<SourceMetadata> metadata_;
  const AddedMembers nothing_added_;
  const Selection everything_;
  Projector projector_;
  LineEditor editor_;
  std::string renamed_;
  std::string sanitized_;
  std::string_view held_back_;
  bool has_sanitized_ = false;

  const MessageHeader* examined_header_ = nullptr;
  bool has_steps_ = true;  // Whether any setting changes the records of that header.

  const SchemaMessage* version_ = nullptr;  // The version that the next two members belong to.
  const Selection* selection_ = &everything_;
  const std::vector<std::string>* keys_ = nullptr;

  std::unique_ptr<Masker> masker_;         // Null if no stream has a mask.
  const Stream* masked_stream_ = nullptr;  // The stream that mask_ belongs to.
  const Mask* mask_ = nullptr;
};

}  // namespace singerlake
