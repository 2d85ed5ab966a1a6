#include "singerlake/replay/emit/checkpointer.hpp"

#include <algorithm>
#include <utility>

namespace singerlake {

void Checkpointer::on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents) {
  for (const StreamContents& found : contents.streams) {
    if (!found.selected) continue;
    StreamProgress& progress = progress_of(*found.stream);
    if (found.has_data_before_window) progress.activations.note_missing_start();
    if (found.first) {
      progress.cursor.note_start(*chunk.chunk,
                                 {found.first->time, chunk.order, found.first->line_number});
    }
  }
}

bool Checkpointer::was_opened_before(const SurveyedChunk& chunk, const ChunkContents& contents) {
  return std::ranges::any_of(contents.streams, [&](const StreamContents& found) {
    if (!found.first || !found.selected) return false;
    const Mark start{found.first->time, chunk.order, found.first->line_number};
    return progress_of(*found.stream).cursor.start().turn_at(start, *chunk.chunk) == Turn::skip;
  });
}

void Checkpointer::on_faults(const SurveyedChunk& chunk, const ChunkContents& contents,
                             const StreamFolder& folder) {
  // An empty chunk is not an error. But a failed copy of a full chunk looks the same, so table
  // versions treat it as lost.
  if (!contents.faults && !(chunk.is_ranged && contents.streams.empty())) return;
  bool has_sound_lines = false;
  for (const StreamContents& found : contents.streams) {
    has_sound_lines |= found.first.has_value();
    for (const std::string& version : found.versions_beside_faults)
      progress_of(*found.stream).activations.mark_partial(version);
  }
  if (has_sound_lines) return;

  // The whole chunk is lost. If neither its header nor its folder names a stream, it may have
  // belonged to any of them.
  const std::string& owner =
      chunk.schemas.empty() ? folder.name() : chunk.schemas.front()->stream->name;
  const auto note_loss = [&](StreamProgress& progress) {
    progress.activations.note_lost_chunk();
    if (!chunk.is_ranged) progress.activations.distrust_all();
  };
  if (const auto known = by_name_.find(owner); known != by_name_.end()) {
    note_loss(*known->second);
  } else if (chunk.schemas.empty()) {
    for (const auto& [name, progress] : by_name_) note_loss(*progress);
  }
}

Turn Checkpointer::next_turn(const Entry& entry, const SurveyedChunk& chunk) {
  StreamProgress& progress = progress_of(*entry.header->stream);
  const Turn turn = progress.cursor.next_turn(entry, chunk.order, *chunk.chunk);
  if (turn == Turn::skip) progress.activations.pass_over(entry.header->stood_for().table_version);
  return turn;
}

void Checkpointer::on_header(const MessageHeader& header, Turn turn) {
  StreamProgress& progress = progress_of(*header.stream);
  if (turn == Turn::late) return progress.activations.note_late_message(header);
  if (header.schema != nullptr) progress.last_version = header.schema;
  progress.activations.note_message(header);
}

void Checkpointer::on_end_of_lake() {
  for (const auto& [name, progress] : by_name_) progress->cursor.finish_append();
}

bool Checkpointer::needs_another_pass() const {
  return std::ranges::any_of(
      by_name_, [](const auto& each) { return each.second->cursor.needs_another_pass(); });
}

void Checkpointer::update_bookmark(const StreamSchema& schema) {
  StreamProgress& progress = progress_of(schema.stream());
  if (schema.is_merged() && progress.cursor.has_advanced() &&
      std::exchange(progress.bookmarked_version, progress.last_version) != progress.last_version) {
    progress.cursor.set_dropped(schema.dropped_by(*progress.last_version));
  }
  if (const Bookmark* moved = progress.cursor.take_bookmark(progress.activations.history()))
    state_.set(schema.stream().name, to_json(*moved));
}

Checkpointer::StreamProgress& Checkpointer::progress_of(const Stream& stream) {
  if (stream.index >= by_index_.size()) by_index_.resize(stream.index + 1);
  auto& progress = by_index_[stream.index];
  if (!progress) {
    progress = std::make_unique<StreamProgress>(
        StreamProgress{resumption_.cursor_for(stream.name), resumption_.guard_for(stream.name)});
    if (plan_.streams_with_earlier_data.contains(stream.name))
      progress->activations.note_missing_start();
    by_name_.emplace(stream.name, progress.get());
  }
  return *progress;
}

}  // namespace singerlake
