#include "singerlake/replay/load/chunk_indexer.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"

namespace singerlake {
namespace {

void keep_earlier(std::optional<Position>& first, const Position& position) {
  if (!first || position < *first) first = position;
}

void note_table_version(StreamContents& stream, const MessageHeader* header,
                        const Position& position) {
  if (header->type == MessageType::activate_version) {
    stream.activations.emplace_back(header, position);
  } else if (Position& first = stream.first_records.try_emplace(header, position).first->second;
             position < first) {
    first = position;
  }
}

}  // namespace

ChunkIndexer::ChunkIndexer(const ChunkFile& file, const Scope& scope, const Transform& transform,
                           const LoadRequest& request, const Tools& tools)
    : location_(file.store.location(file.chunk.key)),
      trusted_range_(scope.trusted_range(file.chunk)),
      scope_(scope),
      request_(request),
      settings_(transform),
      tools_(tools),
      transform_(transform, file.chunk, file.stat),
      row_filter_(scope, transform.renames, file.chunk, request),
      key_filter_(scope, transform, file.chunk, request),
      encoder_(request.make_encoder ? request.make_encoder() : nullptr) {}

void ChunkIndexer::start_over() {
  tools_.runs.clear();
  if (request_.keys != nullptr) request_.keys->clear();
  contents_ = {};
  real_range_.reset();
  bad_lines_.reset();
  schemas_.clear();
  tracked_.clear();
  current_ = nullptr;
  shortcut_ = {};
}

void ChunkIndexer::on_schema(const SchemaMessage& schema) {
  if (contents_.header == nullptr) contents_.header = &schema;
  const std::size_t index = track(*schema.stream).index;
  if (schemas_.insert(&schema).second) contents_.streams[index].schemas.push_back(&schema);
}

// Returns nullopt for a record that is left out.
[[gnu::always_inline]] inline std::optional<std::string_view> ChunkIndexer::line_to_send(
    const TimedMessage& message, Instant time) {
  if (message.header->type != MessageType::record)
    return transform_.edit(message, transform_.rename(message));
  const bool may_change = transform_.may_change(message);
  std::string_view line = may_change ? transform_.rename(message) : message.line;
  if (!row_filter_.keeps(message, line, time)) return std::nullopt;
  if (may_change) line = transform_.edit(message, line);
  if (!key_filter_.keeps(message, line, time)) return std::nullopt;
  if (request_.product == LoadRequest::Product::keys) return std::nullopt;
  if (may_change) {
    line = transform_.mask(message, line);
    note_edits(message);
  }
  if (!encoder_) return line;
  line = encoder_->encode(message, line);
  if (const std::string_view name = encoder_->left_out(); !name.empty())
    contents_.notices.add(Notice::property_without_column, location_, message.line_number, name);
  return line;
}

void ChunkIndexer::note_edits(const TimedMessage& message) {
  const auto note = [&](Notice notice, std::string_view detail = {}) {
    contents_.notices.add(notice, location_, message.line_number, detail);
  };
  if (transform_.has_sanitized()) note(Notice::sanitized);
  if (message.has_non_finite_number && !settings_.sanitize) note(Notice::non_finite_number);
  if (!transform_.held_back().empty()) note(Notice::property_held_back, transform_.held_back());
  if (!transform_.misshapen().empty()) note(Notice::misshapen_for_mask, transform_.misshapen());
}

[[gnu::always_inline]] inline void ChunkIndexer::add_to_runs(const TimedMessage& message,
                                                             Instant time, Tracked& tracked) {
  const MessageHeader* header = message.header;
  const std::optional<std::string_view> kept = line_to_send(message, time);
  if (!kept) {
    // An empty line takes the record's place, so that bookmarks and table versions advance just as
    // they would without the filter.
    if (tracked.placeholder == nullptr || tracked.placeholder->stands_for != header) {
      tracked.placeholder =
          &tools_.interner.header({.stream = header->stream, .stands_for = header});
    }
    header = tracked.placeholder;
  }
  const std::string_view line = kept.value_or("");
  contents_.bytes_to_send += line.size() + 1;
  tools_.runs.add(time, *header, message.line_number, line);
}

void ChunkIndexer::on_message(const TimedMessage& message) {
  if (message.header != shortcut_.header || message.time < shortcut_.earliest ||
      !(message.time < shortcut_.end))
    return index_in_full(message);
  ASSERT(real_range_);  // index_in_full() has made the shortcut.
  real_range_->last = std::max(real_range_->last, message.time.seconds);
  add_to_runs(message, message.time, *shortcut_.tracked);
}

void ChunkIndexer::index_in_full(const TimedMessage& message) {
  shortcut_ = {};
  extend(real_range_, {message.time.seconds, message.time.seconds});

  Tracked& tracked = track(*message.header->stream);
  StreamContents& stream = contents_.streams[tracked.index];
  if (!stream.selected || request_.product == LoadRequest::Product::schemas) return;
  if (tracked.faults_seen != fault_count()) note_neighbours_of_faults(tracked, message.header);
  tracked.last_header = message.header;

  const Instant time = trusted_range_ ? trusted_range_->clamp(message.time) : message.time;
  if (time != message.time)
    contents_.notices.add(Notice::outside_named_range, location_, message.line_number);
  const Position position{time, stream.stream, 0, message.line_number};
  keep_earlier(stream.first, position);
  stream.has_data_before_window |= scope_.window.starts_after(message.time);
  if (!scope_.window.contains(message.time)) return;

  if (request_.product == LoadRequest::Product::contents)
    stream.last_to_send = std::max(stream.last_to_send.value_or(position), position);
  if (request_.product == LoadRequest::Product::keys && scope_.drop_deleted)
    note_table_version(stream, message.header, position);
  stream.has_activation |= message.header->type == MessageType::activate_version;
  add_to_runs(message, time, tracked);
  keep_earlier(contents_.first_to_send, position);

  if (message.header->type != MessageType::record || time != message.time ||
      request_.product == LoadRequest::Product::contents)
    return;
  const Instant trusted_end{(trusted_range_ ? trusted_range_->last : Instant::last_second) + 1};
  shortcut_ = {message.header, &tracked, time,
               std::min(trusted_end, scope_.window.end.value_or(trusted_end))};
}

// This applies max_errors to one chunk only. FaultBudget applies it to the total, because only the
// merging thread knows how many faults the other chunks had.
void ChunkIndexer::on_bad_line(const Place& place, const Error& found, MessageReader& reader) {
  shortcut_ = {};
  if (fault_count() == scope_.max_errors) throw settings_.without_values(found);
  const Error cause = settings_.without_values(found);
  if (!bad_lines_) {
    bad_lines_ = std::make_shared<Rejects>(tools_.fault_space);
    contents_.faults = {cause.at(place), bad_lines_};
  }
  bad_lines_->add(place, cause.what(), [&](ByteSink& sink) {
    if (request_.copies_bad_lines) reader.copy_whole_line_to(sink);
  });
}

ChunkContents ChunkIndexer::finish(const std::function<Instant()>& fallback_time) && {
  for (auto& [stream, tracked] : tracked_) {
    if (tracked.faults_seen != fault_count()) note_neighbours_of_faults(tracked, nullptr);
  }
  const std::int64_t second = real_range_ ? 0 : fallback_time().seconds;
  contents_.range = real_range_.value_or(SecondRange{second, second});
  contents_.index_streams();
  return std::move(contents_);
}

ChunkIndexer::Tracked& ChunkIndexer::track(const Stream& stream) {
  if (current_ == nullptr || contents_.streams[current_->index].stream != &stream) {
    const auto [known, is_new] = tracked_.try_emplace(&stream, Tracked{contents_.streams.size()});
    if (is_new) contents_.streams.push_back({&stream, scope_.streams.selects(stream.name)});
    current_ = &known->second;
  }
  return *current_;
}

// A bad line may have been a record of the table version on either side of it.
void ChunkIndexer::note_neighbours_of_faults(Tracked& tracked, const MessageHeader* next) {
  tracked.faults_seen = fault_count();
  for (const MessageHeader* neighbour : {tracked.last_header, next}) {
    if (neighbour != nullptr && !neighbour->table_version.empty()) {
      contents_.streams[tracked.index].versions_beside_faults.insert(neighbour->table_version);
    }
  }
}

}  // namespace singerlake
