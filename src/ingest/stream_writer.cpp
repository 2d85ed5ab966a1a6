#include "singerlake/ingest/stream_writer.hpp"

#include <algorithm>
#include <utility>

namespace singerlake {

void StreamWriter::set_schema(std::string line, std::size_t identity) {
  if (has_schema() && identity == schema_identity_) return;
  seal();
  schema_line_ = std::move(line);
  schema_identity_ = identity;
  release_activations(std::nullopt);
}

void StreamWriter::add_record(std::string_view line, Instant time) {
  if (!waiting_.empty()) release_activations(time);
  greatest_time_ = std::max(greatest_time_.value_or(time), time);
  add_line(line, time, true);
  ++records_;
}

bool StreamWriter::is_first_to_overtake(Instant time, bool is_time_of_receipt) {
  if (is_time_of_receipt) last_time_of_receipt_ = time;
  return time < last_time_of_receipt_ && !std::exchange(was_overtaken_, true);
}

void StreamWriter::add_activation(Activation activation) {
  std::optional<Instant>& time = activation.stated.time;
  if (!time) time = greatest_time_;
  greatest_time_ = std::max(greatest_time_, time);
  waiting_.push_back(std::move(activation));
  if (has_schema()) release_activations(std::nullopt);
}

void StreamWriter::flush() {
  if (has_schema() && !waiting_.empty()) release_activations(context_.time_of_receipt());
  seal();
}

void StreamWriter::keep_schema_if_unused() {
  if (!has_schema() || has_written_) return;
  OpenChunk chunk(context_.compressors, context_.options.member_size, schema_line_,
                  context_.time_of_receipt());
  context_.publisher.publish_if_stream_has_none(std::move(chunk).seal(stream_));
}

std::optional<StreamWriter::Activation> StreamWriter::take_activation_without_schema() {
  if (has_schema() || waiting_.empty()) return std::nullopt;
  Activation first = std::move(waiting_.front());
  waiting_.erase(waiting_.begin());
  return first;
}

// Writes the waiting ACTIVATE_VERSION messages. If any still has no time, they all go on waiting,
// and the stream stays queued in the watermark so that no later STATE is echoed.
void StreamWriter::release_activations(std::optional<Instant> time_if_none) {
  if (waiting_.empty()) return;
  context_.watermark.join(*this, ticket_);
  const auto has_time = [&](const Activation& each) { return each.stated.time || time_if_none; };
  if (!std::ranges::all_of(waiting_, has_time)) return;

  LineEditor editor;
  for (const Activation& each : std::exchange(waiting_, {})) {
    const Instant time = each.stated.time.value_or(time_if_none.value_or(Instant()));
    add_line(editor.normalize(each.line, each.stated.faults, time), time, false);
  }
}

void StreamWriter::add_line(std::string_view line, Instant time, bool is_record) {
  const IngestOptions& options = context_.options;
  if (chunk_ && chunk_->size() + line.size() + 1 > options.max_chunk_size) seal();
  context_.watermark.join(*this, ticket_);
  OpenChunk& chunk =
      chunk_ ? *chunk_
             : chunk_.emplace(context_.compressors, options.member_size, schema_line_, time);
  try {
    chunk.add(line, time, is_record);
  } catch (...) {
    // The chunk may now end in half a line. Drop it, and make sure that no later STATE is echoed.
    chunk_.reset();
    StateWatermark::abandon(ticket_);
    throw;
  }
  has_written_ = true;
  if (chunk.records() == options.max_chunk_records) seal();
}

void StreamWriter::seal() {
  if (chunk_) context_.publisher.publish(std::move(*chunk_).seal(stream_));
  chunk_.reset();
  if (waiting_.empty()) context_.watermark.leave(ticket_);
}

}  // namespace singerlake
