#include "singerlake/replay/emit/emitter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/replay/emit/batch_row.hpp"

namespace singerlake {

Emitter::Emitter(const Plan& plan, const Resumption& resumption, const ReplayOptions& options,
                 WorkerPool& pool, Output& output, FaultBudget& faults, Log& log)
    : plan_(plan),
      resumption_(resumption),
      options_(options),
      output_(output),
      faults_(faults),
      log_(log),
      keys_(options),
      state_(resumption.opening_state()) {
  for (const SchemaMessage* version : plan.schemas) {
    keys_.check(*version);
    state_of(*version->stream).schema.add_planned(*version);
  }
  if (options.batch) batcher_.emplace(options, *options.batch, pool, output);
}

std::map<const Stream*, std::vector<std::string>> Emitter::planned_date_times() {
  std::map<const Stream*, std::vector<std::string>> names;
  if (options_.schema_mode != SchemaMode::merged) return names;
  for (const auto& [name, state] : by_name_)
    names[&state->stream] = date_time_properties(state->schema.planned());
  return names;
}

void Emitter::on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents) {
  for (const StreamContents& found : contents.streams) {
    if (!found.selected) continue;
    StreamState& state = state_of(*found.stream);
    if (found.has_data_before_window) state.activations.note_missing_start();
    if (found.first) {
      state.cursor.note_start(*chunk.chunk,
                              {found.first->time, chunk.order, found.first->line_number});
    }
    if (state.schema.newest() == nullptr && !found.schemas.empty()) {
      state.schema.add_planned(*found.schemas.front());
    }
  }
}

bool Emitter::was_opened_before(const SurveyedChunk& chunk, const ChunkContents& contents) {
  return std::ranges::any_of(contents.streams, [&](const StreamContents& found) {
    return found.first && found.selected &&
           state_of(*found.stream)
               .cursor.has_passed({found.first->time, chunk.order, found.first->line_number});
  });
}

void Emitter::on_faults(const SurveyedChunk& chunk, const ChunkContents& contents,
                        const StreamFolder& folder) {
  bool has_neighbours = false;
  for (const StreamContents& found : contents.streams) {
    has_neighbours |= found.first.has_value();
    for (const std::string& version : found.versions_beside_faults)
      state_of(*found.stream).activations.mark_partial(version);
  }
  if (has_neighbours) return;

  // Nothing of the chunk is left. Unless its header or its name says whose it was, it was anyone's.
  const std::string& owner =
      chunk.schemas.empty() ? folder.name() : chunk.schemas.front()->stream->name;
  const bool is_known = !chunk.schemas.empty() || by_name_.contains(owner);
  for (const auto& [name, state] : by_name_) {
    if (is_known && name != owner) continue;
    state->activations.note_lost_chunk();
    if (!chunk.is_ranged) state->activations.distrust_all();
  }
}

std::size_t Emitter::count_already_sent(std::span<const Entry> entries, const ChunkOrder& chunk) {
  const MessageHeader& header = entries.front().header->stood_for();
  StreamState& state = state_of(*header.stream);
  const std::size_t count = state.cursor.count_already_sent(entries, chunk);
  if (count > 0) state.activations.pass_over(header.table_version);
  return count;
}

void Emitter::send(std::span<const Entry> entries, const ChunkOrder& chunk, Lines lines) {
  const MessageHeader& header = entries.front().header->stood_for();
  StreamState& state = state_of(*header.stream);
  if (std::exchange(state.last_header, &header) != &header) {
    if (header.schema != nullptr) keys_.check(*(state.last_version = header.schema));
    state.activations.meet(header.table_version);
  }

  const bool sends_records =
      entries.front().header == &header && header.type == MessageType::record;
  const bool is_state_due = sends_records && entries.size() == room_for(state.stream);
  if (sends_records) {
    send_records(state, header, entries.size(), lines);
  } else if (header.type == MessageType::activate_version && prepare_activation(state, header)) {
    write_lines(&state.stream, std::string(lines.text));
  }
  state.cursor.advance_to(entries.back(), chunk);
  if (entries.back().time > tomorrow_) warn_of_future(state, entries.back(), chunk);

  if (!is_state_due) return;
  if (batcher_) batcher_->seal(state.stream);
  send_state();
}

bool Emitter::is_routine(const Entry& entry) const {
  const MessageHeader* header = entry.header;
  const std::size_t index = header->stream->index;
  const StreamState* state = index < by_index_.size() ? by_index_[index].get() : nullptr;
  return state != nullptr && state->last_header == header && state->last_sent_header == header &&
         header->type == MessageType::record && !batcher_ &&
         (entry.time.seconds < tomorrow_.seconds || state->warned_of_future);
}

std::size_t Emitter::count_routine(std::span<const Entry> entries) const {
  return std::ranges::find_if(entries, [this](const Entry& entry) { return !is_routine(entry); }) -
         entries.begin();
}

void Emitter::send_routine(std::span<const Entry> entries,
                           std::span<const std::uint32_t> chunk_ranks, Lines lines) {
  const bool is_state_due = entries.size() == room_for(*entries.front().header->stream);
  output_.write_lines(lines);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    StreamState& state = *by_index_[entries[i].header->stream->index];
    ++state.records;
    state.cursor.advance_to(entries[i], plan_.chunks[chunk_ranks[i]]->order);
  }
  record_count_ += entries.size();
  if (is_state_due) send_state();
}

std::uint64_t Emitter::room_for(const Stream& stream) const {
  return batcher_ ? batcher_->room_for(stream)
                  : options_.state_interval - (record_count_ % options_.state_interval);
}

void Emitter::send_records(StreamState& state, const MessageHeader& header, std::size_t count,
                           Lines lines) {
  if (std::exchange(state.last_sent_header, &header) != &header) send_schema(state, *header.schema);
  if (batcher_) {
    update_bookmark(state);  // A SCHEMA or an ACTIVATE_VERSION may have sealed a file early.
    batcher_->add(state.stream, lines.text, count);
  } else {
    output_.write_lines(lines);
  }
  state.records += count;
  record_count_ += count;
}

void Emitter::write_lines(const Stream* after_rows_of, std::string lines) {
  if (!batcher_) return output_.write_lines(lines);
  if (after_rows_of != nullptr) batcher_->seal(*after_rows_of);
  batcher_->write_lines(std::move(lines));
}

void Emitter::finish() {
  for (const auto& [name, state] : by_name_) {
    if (batcher_) batcher_->seal(state->stream);
  }
  output_.flush();
  send_state();
  if (batcher_) batcher_->flush();
  output_.flush();
}

void Emitter::send_planned_schemas() {
  for (const SchemaMessage* version : plan_.schemas)
    send_schema(state_of(*version->stream), *version);
}

void Emitter::send_missing_schemas() {
  for (const auto& [name, state] : by_name_) {
    const SchemaMessage* newest = state->schema.newest();
    if (!state->schema.has_sent() && newest != nullptr) send_schema(*state, *newest);
  }
}

// It cannot move while rows wait for their file to fill.
void Emitter::update_bookmark(StreamState& state) {
  if (batcher_ && batcher_->holds_rows_of(state.stream)) return;
  if (options_.schema_mode == SchemaMode::merged && state.cursor.has_advanced() &&
      std::exchange(state.bookmarked_version, state.last_version) != state.last_version) {
    state.cursor.set_dropped(state.schema.dropped_by(*state.last_version));
  }
  if (const Bookmark* moved = state.cursor.take_bookmark(state.activations.history())) {
    state_.set(state.stream.name, to_json(*moved));
  }
}

// It covers exactly what has been sent. A test run must not move a bookmark, so it sends none.
void Emitter::send_state() {
  faults_.write_dead_letters();
  if (options_.extent != Extent::everything) return;
  for (const auto& [name, state] : by_name_) update_bookmark(*state);
  write_lines(nullptr, state_.line() + '\n');
}

CountsByStream Emitter::records_by_stream() const {
  CountsByStream counts;
  for (const auto& [name, state] : by_name_) counts.emplace(name, state->records);
  return counts;
}

Emitter::StreamState& Emitter::state_of(const Stream& stream) {
  if (stream.index >= by_index_.size()) by_index_.resize(stream.index + 1);
  auto& state = by_index_[stream.index];
  if (!state) {
    claim_output_name(stream);
    state = std::make_unique<StreamState>(StreamState{stream,
                                                      {stream, options_, log_},
                                                      resumption_.guard_for(stream.name),
                                                      resumption_.cursor_for(stream.name)});
    if (options_.schema_mode == SchemaMode::merged)
      state->schema.keep_declaring(resumption_.dropped_before(stream.name));
    if (plan_.streams_with_earlier_data.contains(stream.name))
      state->activations.note_missing_start();
    by_name_.emplace(stream.name, state.get());
  }
  return *state;
}

// Their schemas, table versions and bookmarks would undo each other's.
void Emitter::claim_output_name(const Stream& stream) {
  const auto [claim, is_new] =
      output_names_.emplace(options_.renames.output_name(stream.name), &stream);
  if (is_new) return;
  throw Error(ErrorKind::usage, fmt::format("renames would send both '{}' and '{}' as '{}'",
                                            claim->second->name, stream.name, claim->first))
      .with_remedy("To load them into one table, replay one after the other with --stream");
}

void Emitter::send_schema(StreamState& state, const SchemaMessage& version) {
  if (auto line = state.schema.line_before(version))
    write_lines(&state.stream, std::move(*line) + '\n');
}

// Returns whether the ACTIVATE_VERSION may go out, and if so sends the SCHEMA that it needs.
bool Emitter::prepare_activation(StreamState& state, const MessageHeader& header) {
  const auto withhold = [&](std::string_view reason) {
    if (state.warned_of_versions.insert(header.table_version).second) {
      log_.warn(fmt::format("withholding ACTIVATE_VERSION {} of stream '{}': {}",
                            header.table_version, state.stream.name, reason));
    }
    return false;
  };
  if (options_.activation == ActivationMode::never) return false;
  if (options_.activation == ActivationMode::automatic && options_.shard) {
    throw Error(
        ErrorKind::usage,
        fmt::format(
            "stream '{}' holds ACTIVATE_VERSION, which would delete the rows of other shards",
            state.stream.name))
        .with_remedy("Replay it without shard, or set activate_version: never");
  }
  const bool is_partial = options_.limit || options_.extent != Extent::everything ||
                          state.activations.may_be_partial(header.table_version);
  if (options_.activation == ActivationMode::automatic && is_partial) {
    return withhold(
        "some of its records may not have been sent, and the target would delete their rows; set "
        "activate_version: always to send it");
  }

  const SchemaMessage* version = header.schema;
  if (version == nullptr && !state.schema.has_sent()) version = state.schema.newest();
  if (version != nullptr) send_schema(state, *version);
  state.last_sent_header = &header;
  return state.schema.has_sent() || withhold("the stream has no SCHEMA");
}

void Emitter::warn_of_future(StreamState& state, const Entry& entry, const ChunkOrder& chunk) {
  if (std::exchange(state.warned_of_future, true)) return;
  log_.warn(fmt::format(
      "{} is dated {}, over a day in the future. The bookmark of stream '{}' moves there, which "
      "makes every chunk that arrives before then late; end_date can keep it back",
      to_string(Place{chunk.path, entry.line_number}), to_string(entry.time), state.stream.name));
}

}  // namespace singerlake
