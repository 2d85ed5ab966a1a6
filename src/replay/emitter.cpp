#include "singerlake/replay/emitter.hpp"

#include <fmt/format.h>

namespace singerlake {

Emitter::Emitter(const Plan& plan, const ReplayOptions& options, const StreamFilter& filter,
                 Output& output, Log& log)
    : plan_(plan), options_(options), output_(output), log_(log) {
  for (const SurveyedChunk* chunk : plan.chunks) {
    for (const SchemaMessage* version : chunk->schemas) {
      if (filter.selects(version->stream->name)) state_of(*version->stream).schema.expect(*version);
    }
  }
}

void Emitter::on_chunk_opened(const ChunkContents& contents) {
  for (const StreamContents& found : contents.streams) {
    if (!found.selected) continue;
    StreamState& state = state_of(*found.stream);
    if (found.has_data_before_window) state.activations.note_cut_start();
    if (state.schema.newest() == nullptr && !found.schemas.empty()) {
      state.schema.expect(*found.schemas.front());
    }
  }
}

void Emitter::send(const Label& label, std::string_view lines, std::size_t count) {
  StreamState& state = state_of(*label.stream);
  const bool label_changed = std::exchange(state.last_label, &label) != &label;
  if (label_changed) state.activations.meet(label.table_version);

  if (label.type == MessageType::record) {
    if (label_changed) send_schema(state, *label.schema);
    state.records += count;
    record_count_ += count;
  } else if (!prepare_activation(state, label)) {
    return;
  }
  output_.write_lines(lines);
}

void Emitter::finish() {
  for (const auto& [name, state] : by_name_) {
    const SchemaMessage* newest = state->schema.newest();
    if (!state->schema.has_sent() && newest != nullptr) send_schema(*state, *newest);
  }
}

std::map<std::string, std::uint64_t> Emitter::records_by_stream() const {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, state] : by_name_) counts.emplace(name, state->records);
  return counts;
}

Emitter::StreamState& Emitter::state_of(const Stream& stream) {
  if (stream.index >= by_index_.size()) by_index_.resize(stream.index + 1);
  auto& state = by_index_[stream.index];
  if (!state) {
    state = std::make_unique<StreamState>(StreamState{stream, {options_.schema_mode, log_}});
    if (plan_.cut_streams.contains(stream.name)) state->activations.note_cut_start();
    by_name_.emplace(stream.name, state.get());
  }
  return *state;
}

void Emitter::send_schema(StreamState& state, const SchemaMessage& version) {
  if (auto line = state.schema.line_before(version)) output_.write_line(std::move(*line));
}

// Returns whether the ACTIVATE_VERSION may go out, and if so sends the SCHEMA that it needs.
bool Emitter::prepare_activation(StreamState& state, const Label& label) {
  const auto withhold = [&](std::string_view reason) {
    if (state.warned_of_versions.insert(label.table_version).second) {
      log_.warn(fmt::format("withholding ACTIVATE_VERSION {} of stream '{}': {}",
                            label.table_version, state.stream.name, reason));
    }
    return false;
  };
  if (options_.activation == ActivationMode::never) return false;
  if (options_.activation == ActivationMode::automatic &&
      state.activations.may_be_cut(label.table_version)) {
    return withhold(
        "some of its records may have been passed over, and the target would delete their rows; "
        "set activate_version: always to send it");
  }

  const SchemaMessage* version = label.schema;
  if (version == nullptr && !state.schema.has_sent()) version = state.schema.newest();
  if (version != nullptr) send_schema(state, *version);
  return state.schema.has_sent() || withhold("the stream has no SCHEMA");
}

}  // namespace singerlake
