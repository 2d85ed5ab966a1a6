#pragma once

#include <optional>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/singer/projector.hpp"
// The three properties that add_record_metadata puts in each record.
#include <cstdint>
#include <string>
#include <vector>

#include "singerlake/base/time/instant.hpp"

namespace singerlake {

class SourceMetadata {
 public:
  SourceMetadata(const std::string& path, Instant stored_at);

  // Valid until the next call.
  const AddedMembers& for_line(std::uint64_t line_number);

  static std::vector<std::string> names();
  static void add_to_schema(Json& schema);

 private:
  AddedMembers members_;
  std::size_t shared_size_ = 0;  // All but the line number, which comes last.
};

// Makes the stored lines of one chunk into output lines: renames, selection, metadata, and the
// mends that every target needs. A line that needs none of these is not even copied.
class RecordTransform {
 public:
  // `transform` must outlive this.
  RecordTransform(const Transform& transform, const Chunk& chunk, const FileStat& stat);

  // Valid until the next call. Throws ErrorKind::bad_line if renames would lose a value.
  std::string_view apply(const TimedMessage& message);
  // A property of the last line that the catalog lacks and that was dropped, or nothing.
  std::string_view held_back() const { return held_back_; }
  bool has_sanitized() const { return has_sanitized_; }

 private:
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

  const SchemaMessage* version_ = nullptr;  // The two below are looked up for this.
  const Selection* selection_ = &everything_;
  const std::vector<std::string>* keys_ = nullptr;
};

}  // namespace singerlake
