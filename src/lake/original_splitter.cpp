#include "singerlake/lake/original_splitter.hpp"

namespace singerlake {
namespace {

void require_fit(bool fits) {
  if (!fits) throw Error(ErrorKind::damaged, "its lines are not those that its history lists");
}

}  // namespace

void OriginalSplitter::read(ChunkReader& reader) {
  Notices none;  // Maintenance has written every line, and has given each a time.
  reader.read_all(*this, none);
  try {
    while (lines_left_ == 0 && !originals_.empty()) enter_next();
    require_fit(lines_left_ == 0);
  } catch (const Error& error) {
    throw error.at({reader.location()});
  }
}

// A reader starts over only for a record that has no time, and a rewritten chunk has none.
void OriginalSplitter::start_over() {
  require_fit(false);
}

void OriginalSplitter::on_schema(const SchemaMessage& schema) {
  require_fit(schema_ == nullptr);
  schema_ = &schema;
}

void OriginalSplitter::on_message(const TimedMessage& message) {
  advance_to(message.line_number);
  if (visitor_ == nullptr) return;
  TimedMessage renumbered = message;
  renumbered.line_number = line_in_original_;
  visitor_->on_message(renumbered);
}

void OriginalSplitter::on_bad_line(const Place& place, const Error& cause, MessageReader& reader) {
  if (schema_ == nullptr) throw Error(ErrorKind::damaged, cause.what());
  // If on_message() has thrown the cause, it has advanced already.
  if (place.line != line_in_file_) advance_to(place.line);
  if (visitor_ != nullptr) visitor_->on_bad_line(place, cause, reader);
}

void OriginalSplitter::advance_to(std::uint64_t line_in_file) {
  require_fit(line_in_file == ++line_in_file_);
  while (lines_left_ == 0) enter_next();
  --lines_left_;
  line_in_original_ = numbers_.next();
}

void OriginalSplitter::enter_next() {
  require_fit(schema_ != nullptr && !originals_.empty());
  const OriginalChunk& original = originals_.front();
  originals_ = originals_.subspan(1);
  numbers_ = LineNumberReader(original.line_numbers);
  lines_left_ = original.line_count;
  visitor_ = enter_(original);
  if (visitor_ != nullptr) visitor_->on_schema(*schema_);
}

}  // namespace singerlake
