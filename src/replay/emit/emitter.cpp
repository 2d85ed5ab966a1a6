#include "singerlake/replay/emit/emitter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

Lines Stretch::lines_of_first(std::size_t count) const {
  const Entry& last = entries[count - 1];
  return {lines.text.substr(0, last.offset + last.size - entries.front().offset), lines.is_given};
}

void Stretch::drop_first(std::size_t count) {
  lines.text.remove_prefix(lines_of_first(count).text.size());
  entries = entries.subspan(count);
  if (chunk_ranks.size() > 1) chunk_ranks = chunk_ranks.subspan(count);
}

Emitter::Emitter(const Snapshot& lake, const Plan& plan, const Resumption& resumption,
                 RecordSink& sink, FaultBudget& faults, Metrics& metrics, SentSoFar& sent)
    : lake_(lake),
      plan_(plan),
      resumption_(resumption),
      options_(lake.context.options.output),
      sink_(sink),
      faults_(faults),
      metrics_(metrics),
      sent_(sent),
      log_(lake.context.log),
      keys_(lake.scope, lake.transform),
      checkpointer_(plan, resumption) {
  for (const SchemaMessage* version : plan.schemas) {
    keys_.check(*version);
    state_of(*version->stream).schema.add_planned(*version);
  }
}

void Emitter::visit_planned_schemas(const std::function<void(const PlannedSchema&)>& visit) {
  std::map<std::string_view, std::vector<const SchemaMessage*>> by_stream;
  for (const SchemaMessage* version : plan_.schemas)
    by_stream[version->stream->name].push_back(version);
  for (const auto& [name, versions] : by_stream) {
    StreamSchema& schema = by_name_.at(name)->schema;
    if (schema.is_merged()) {
      visit({&schema.stream(), schema.planned_for(*schema.newest()), versions});
      continue;
    }
    // No SCHEMA goes out between two versions that a catalog makes equal.
    std::map<std::string, PlannedSchema> by_text;
    for (const SchemaMessage* version : versions) {
      const Json sent = schema.planned_for(*version);
      by_text
          .try_emplace(to_string(sent, JsonStyle::canonical), PlannedSchema{version->stream, sent})
          .first->second.versions.push_back(version);
    }
    for (const auto& [text, planned] : by_text) visit(planned);
  }
}

void Emitter::send_planned_schemas() {
  for (const SchemaMessage* version : plan_.schemas)
    send_schema(state_of(*version->stream), *version);
}

void Emitter::start(std::shared_ptr<const Deletions> deletions) {
  deletions_ = std::move(deletions);
  for (const SurveyedChunk* chunk : plan_.faulty_unranged) {
    if (chunk->loaded) report_faults(*chunk, chunk->loaded->contents);
  }
}

void Emitter::on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents) {
  if (chunk.is_ranged) report_faults(chunk, contents);
  ++chunks_opened_;
  notices_.add(contents.notices);
  checkpointer_.on_chunk_opened(chunk, contents);
  for (const StreamContents& found : contents.streams) {
    if (!found.selected) continue;
    StreamSchema& schema = state_of(*found.stream).schema;
    if (schema.newest() == nullptr && !found.schemas.empty())
      schema.add_planned(*found.schemas.front());
  }
}

void Emitter::report_faults(const SurveyedChunk& chunk, const ChunkContents& contents) {
  if (contents.faults && !checkpointer_.was_opened_before(chunk, contents))
    faults_.spend_on(chunk, *contents.faults);
  checkpointer_.on_faults(chunk, contents, lake_.listing.folders[chunk.chunk->folder_index]);
}

bool Emitter::wants(const SurveyedChunk& chunk) const {
  return chunk.schemas.empty() || !std::ranges::all_of(chunk.schemas, [this](const auto* version) {
           return is_at_its_limit(*version->stream);
         });
}

bool Emitter::is_at_its_limit(const Stream& stream) const {
  return options_.limit_per_stream && find(stream) != nullptr &&
         find(stream)->records >= *options_.limit_per_stream;
}

// A record is routine if it has the same header as its stream's last message, so that it only needs
// to be written and counted. Routine records of several streams can go out in one write.
bool Emitter::is_routine(const Entry& entry) const {
  const MessageHeader* header = entry.header;
  const StreamState* state = find(*header->stream);
  return state != nullptr && state->last_header == header && state->last_sent_header == header &&
         header->type == MessageType::record && sink_passes_lines_through_ &&
         (entry.time.seconds < tomorrow_.seconds || state->warned_of_future);
}

bool Emitter::take(Stretch stretch) {
  ASSERT(!stretch.entries.empty());
  const bool begins_routine = is_routine(stretch.entries.front());
  while (!stretch.entries.empty() && !is_done() && !lake_.context.stop.stop_requested())
    stretch.drop_first(take_front(stretch));
  return begins_routine;
}

// Sends or skips as many lines as can go in one piece, and returns their number.
std::size_t Emitter::take_front(const Stretch& stretch) {
  const Entry& first = stretch.entries.front();
  const Stream& stream = *first.header->stream;
  if (is_at_its_limit(stream)) return 1;
  const Turn turn = checkpointer_.next_turn(first, *plan_.chunks[stretch.rank_of(0)]);
  if (turn == Turn::skip) return 1;

  // A piece must end where a STATE is due, or where a limit is reached. After a late message,
  // the next may be one to skip.
  const std::uint64_t room = sink_.room_for(stream);
  std::uint64_t most = options_.limit_per_stream || turn == Turn::late
                           ? 1
                           : std::min<std::uint64_t>(room, stretch.entries.size());
  if (options_.limit) most = std::min(most, *options_.limit - sent_.records);
  const auto count_while = [entries =
                                stretch.entries.first(most)](const auto& holds) -> std::size_t {
    return std::ranges::find_if_not(entries, holds) - entries.begin();
  };
  const std::size_t alike =
      count_while([&](const Entry& entry) { return entry.header == first.header; });
  const std::size_t routine =
      alike < most ? count_while([this](const Entry& entry) { return is_routine(entry); }) : 0;

  const std::uint64_t records_before = sent_.records;
  if (routine > alike) {
    send_routine(stretch, routine);
  } else {
    send_with_same_header(stretch, alike, turn);
  }
  if (sent_.records - records_before == room && sent_.records >= next_state_at_) send_state();
  return std::max(routine, alike);
}

// Sends the first `count` entries, which must share a header.
void Emitter::send_with_same_header(const Stretch& stretch, std::size_t count, Turn turn) {
  const Entry& last = stretch.entries[count - 1];
  const MessageHeader& header = last.header->stood_for();
  StreamState& state = state_of(*header.stream);
  if (state.last_header != &header) on_new_header(state, header, turn);
  if (last.header == &header && header.type == MessageType::record) {
    if (std::exchange(state.last_sent_header, &header) != &header)
      send_schema(state, *header.schema);
    // The bookmark cannot move while the sink holds rows of the stream, so it is updated before the
    // sink gets these.
    if (!sink_passes_lines_through_) update_bookmark(state);
    sink_.rows(*header.stream, stretch.lines_of_first(count), count);
    state.records += count;
    count_records(count);
  } else if (header.type == MessageType::activate_version &&
             prepare_activation(state, header, turn)) {
    send_activation(state, header.table_version, std::string(stretch.lines_of_first(count).text));
  }
  const ChunkOrder& chunk = plan_.chunks[stretch.rank_of(count - 1)]->order;
  checkpointer_.advance_to(last, chunk);
  if (last.time > tomorrow_) warn_of_future(state, last, chunk);
}

void Emitter::on_new_header(StreamState& state, const MessageHeader& header, Turn turn) {
  if (header.schema != nullptr) keys_.check(*header.schema);
  if (turn == Turn::on_time) {
    // A late message leaves this unset, so that no message behind the bookmark counts as routine.
    state.last_header = &header;
    if (checkpointer_.guard_of(*header.stream).is_past_owed(header)) send_owed_activation(state);
  }
  checkpointer_.on_header(header, turn);
}

void Emitter::send_routine(const Stretch& stretch, std::size_t count) {
  sink_.rows(*stretch.entries.front().header->stream, stretch.lines_of_first(count), count);
  for (std::size_t i = 0; i < count; ++i) {
    const Entry& entry = stretch.entries[i];
    ++by_index_[entry.header->stream->index]->records;
    checkpointer_.advance_to(entry, plan_.chunks[stretch.rank_of(i)]->order);
  }
  count_records(count);
}

void Emitter::count_records(std::size_t count) {
  has_sent_ = true;
  sent_.records += count;
  lake_.context.progress.records.store(sent_.records, std::memory_order_relaxed);
  if (sent_.records < next_look_at_clock_) return;
  next_look_at_clock_ = sent_.records + 1000;
  if (metrics_.is_due()) metrics_.report_records(records_by_stream());
}

void Emitter::on_merge_ended() {
  const bool has_sent_all = !is_done() && !options_.limit_per_stream;
  if (has_sent_all) checkpointer_.on_end_of_lake();
  for (const auto& [name, state] : by_name_) {
    const SchemaMessage* newest = state->schema.newest();
    if (!state->schema.has_sent() && newest != nullptr) send_schema(*state, *newest);
    if (has_sent_all && !checkpointer_.needs_another_pass(state->schema.stream()))
      send_owed_activation(*state);
  }
}

void Emitter::release_rows() {
  sink_.release_rows();
  sink_.flush();
  faults_.write_dead_letters();
  for (const auto& [name, state] : by_name_) update_bookmark(*state);
}

void Emitter::finish() {
  notices_.report(log_);
  sent_.records_by_stream = records_by_stream();
  for (const auto& [name, state] : by_name_) {
    if (auto schema = std::move(state->schema).take_sent())
      sent_.schemas[std::string(name)] = std::move(*schema);
  }
}

void Emitter::update_bookmark(const StreamState& state) {
  if (!sink_.holds_rows_of(state.schema.stream())) checkpointer_.update_bookmark(state.schema);
}

void Emitter::send_state() {
  faults_.write_dead_letters();
  if (!options_.sends_state()) return;
  for (const auto& [name, state] : by_name_) update_bookmark(*state);
  std::string line = checkpointer_.state().line() + '\n';
  // With thousands of streams, a STATE takes megabytes. Five bytes for each record are at most a
  // few percent of the output.
  if (options_.spaces_out_large_states && line.size() > 50'000)
    next_state_at_ = sent_.records + (line.size() / 5);
  sink_.checkpoint(std::move(line));
}

CountsByStream Emitter::records_by_stream() const {
  CountsByStream counts = sent_.records_by_stream;
  for (const auto& [name, state] : by_name_) counts[std::string(name)] += state->records;
  return counts;
}

Emitter::StreamState& Emitter::state_of(const Stream& stream) {
  if (stream.index >= by_index_.size()) by_index_.resize(stream.index + 1);
  auto& state = by_index_[stream.index];
  if (!state) {
    claim_output_name(stream);
    checkpointer_.add_stream(stream);
    state = std::make_unique<StreamState>(StreamState{{stream, lake_.transform, log_}});
    state->may_send_owed = lake_.scope.follows() || resumption_.done_before(stream.name);
    if (const auto earlier = sent_.schemas.find(stream.name); earlier != sent_.schemas.end())
      state->schema.continue_from(earlier->second);
    if (state->schema.is_merged())
      state->schema.keep_declaring(resumption_.dropped_before(stream.name));
    by_name_.emplace(stream.name, state.get());
  }
  return *state;
}

// Two streams with one output name would overwrite each other's schemas, table versions and
// bookmarks.
void Emitter::claim_output_name(const Stream& stream) {
  const auto [claim, is_new] =
      output_names_.emplace(lake_.transform.renames.output_name(stream.name), &stream);
  if (is_new) return;
  throw Error(ErrorKind::usage, fmt::format("renames would send both '{}' and '{}' as '{}'",
                                            claim->second->name, stream.name, claim->first))
      .with_remedy("To load them into one table, replay one after the other with --stream");
}

void Emitter::send_schema(StreamState& state, const SchemaMessage& version) {
  auto line = state.schema.line_before(version);
  if (!line) return;
  has_sent_ = true;
  sink_.schema(*version.stream, std::move(*line) + '\n');
}

// Returns whether the ACTIVATE_VERSION may go out, and if so sends the SCHEMA that it needs.
bool Emitter::prepare_activation(StreamState& state, const MessageHeader& header, Turn turn) {
  const auto withhold = [&](std::string_view reason) {
    if (state.warned_of_versions.insert(header.table_version).second) {
      log_.warn(fmt::format("withholding ACTIVATE_VERSION {} of stream '{}': {}",
                            header.table_version, header.stream->name, reason));
    }
    return false;
  };
  if (options_.activation == ActivationMode::never) return false;
  if (options_.activation == ActivationMode::automatic && lake_.scope.shard) {
    // Every shard has left out the rows that this message would delete.
    if (deletions_ && deletions_->applies_to(*header.stream)) return false;
    throw Error(
        ErrorKind::usage,
        fmt::format(
            "stream '{}' holds ACTIVATE_VERSION, which would delete the rows of other shards",
            header.stream->name))
        .with_remedy("Replay it without shard, or set activate_version: never");
  }
  ActivationGuard& guard = checkpointer_.guard_of(*header.stream);
  if (turn == Turn::late && guard.is_superseded(header.table_version)) return false;
  if (options_.activation == ActivationMode::automatic) {
    if (options_.limit_per_stream || guard.may_be_partial(header.table_version)) {
      return withhold(
          "some of its records may not have been sent, and the target would delete their rows; set "
          "activate_version: always to send it");
    }
    if (turn == Turn::late && guard.history().has_unversioned) {
      return withhold(
          "it has come late, and the target would delete later rows that have no version; set "
          "late_chunks: rewind to send such a message in its place");
    }
    if (options_.limit) {
      guard.owe(header.table_version);
      if (state.may_send_owed) return false;
      return withhold(
          "limit may end this run before the version is whole. A run from this state sends the "
          "message later; set activate_version: always to send it now");
    }
  }

  const SchemaMessage* version = header.schema;
  if (version == nullptr && !state.schema.has_sent()) version = state.schema.newest();
  if (version != nullptr) send_schema(state, *version);
  state.last_sent_header = &header;
  return state.schema.has_sent() || withhold("the stream has no SCHEMA");
}

void Emitter::send_activation(StreamState& state, const std::string& version, std::string line) {
  has_sent_ = true;
  sink_.activate(state.schema.stream(), std::move(line));
  checkpointer_.guard_of(state.schema.stream()).note_activated(version);
}

void Emitter::send_owed_activation(StreamState& state) {
  const Stream& stream = state.schema.stream();
  const std::string version = checkpointer_.guard_of(stream).history().owed;
  // Without a bookmark to record it in, the next run would send the message again.
  if (version.empty() || !state.may_send_owed || !checkpointer_.has_bookmark(stream) ||
      options_.activation == ActivationMode::never || options_.limit_per_stream ||
      lake_.scope.shard || state.schema.newest() == nullptr)
    return;
  if (!state.schema.has_sent()) send_schema(state, *state.schema.newest());
  const Json message =
      Json::object({{"type", Json::string("ACTIVATE_VERSION")},
                    {"stream", Json::string(lake_.transform.renames.output_name(stream.name))},
                    {"version", Json::from_checked(version)}});
  send_activation(state, version, to_string(message) + '\n');
}

void Emitter::warn_of_future(StreamState& state, const Entry& entry, const ChunkOrder& chunk) {
  if (std::exchange(state.warned_of_future, true)) return;
  log_.warn(
      fmt::format("{} is dated {}, over a day in the future. The bookmark of stream '{}' moves to "
                  "that date, so every new chunk with an earlier time will count as late. To "
                  "prevent that, set end_date to leave the record out",
                  to_string(Place{chunk.path, entry.line_number}), to_string(entry.time),
                  entry.header->stream->name));
}

}  // namespace singerlake
