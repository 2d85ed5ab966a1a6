#include "singerlake/lake/chunk_reader.hpp"

#include "singerlake/base/assert.hpp"
#include "singerlake/singer/lenient_parser.hpp"

namespace singerlake {

ChunkReader::ChunkReader(const ChunkFile& file, MessageReader& messages, Interner& interner,
                         const TimeZone& zone, std::stop_token stop)
    : file_(file),
      location_(file.store.location(file.chunk.key)),
      messages_(messages),
      interner_(interner),
      zone_(zone),
      stop_(std::move(stop)) {}

const SchemaMessage* ChunkReader::read_header() {
  const SchemaMessage* header = nullptr;
  with_place_in_errors([&] {
    open();
    const Envelope* envelope = nullptr;
    while ((envelope = messages_.next()) != nullptr && envelope->type != MessageType::record) {
      if (envelope->type != MessageType::schema) continue;
      header = &interner_.schema(messages_.line(), *envelope);
      return;
    }
  });
  return header;
}

void ChunkReader::read_all(ChunkVisitor& visitor, Notices& notices) {
  with_place_in_errors([&] {
    open();
    bool is_empty = true;
    for (;; is_empty = false) {
      try {
        if (!take_next(visitor, notices)) break;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_line) throw;
        visitor.on_bad_line({location_, messages_.line_number()}, error, messages_);
      }
    }
    if (is_empty) notices.add(Notice::empty_file, location_, 0);
  });
  for (auto& [name, state] : streams_) {
    if (!state.held.empty()) release_held(state, fallback_time().first, visitor);
  }
}

std::pair<Instant, Notice> ChunkReader::fallback_time() const {
  const auto named = first_time_in_name(file_.chunk.file_name(), zone_);
  if (named) return {*named, Notice::time_from_name};
  return {SecondRange{Instant::first_second, Instant::last_second}.clamp(file_.stat.modified),
          Notice::time_from_modification};
}

void ChunkReader::with_place_in_errors(const std::function<void()>& reading) {
  try {
    try {
      reading();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::bad_line) messages_.check_rest();
      throw;
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped) throw;
    throw error.at({location_, is_open_ ? messages_.line_number() : 0});
  }
}

void ChunkReader::open() {
  is_open_ = false;
  messages_.start(file_.store.open(file_.chunk.key, file_.stat), stop_);
  is_open_ = true;
}

inline ChunkReader::StreamState& ChunkReader::state_of(std::string_view stream) {
  if (last_stream_ == nullptr || last_stream_->stream->name != stream) {
    auto known = streams_.find(stream);
    if (known == streams_.end()) {
      known = streams_.emplace(stream, StreamState{.stream = &interner_.stream(stream)}).first;
    }
    last_stream_ = &known->second;
  }
  return *last_stream_;
}

// Returns false at the end of the chunk.
bool ChunkReader::take_next(ChunkVisitor& visitor, Notices& notices) {
  const Envelope* envelope = messages_.next();
  if (envelope == nullptr) return false;
  if (envelope->type == MessageType::record) {
    take_record(*envelope, visitor, notices);
    take_fitting_records(visitor, notices);
    return true;
  }
  if (envelope->type == MessageType::schema) {
    StreamState& state = state_of(envelope->stream);
    state.schema = &interner_.schema(messages_.line(), *envelope);
    state.record_header = nullptr;
    visitor.on_schema(*state.schema);
  } else if (envelope->type == MessageType::activate_version) {
    take_activation(*envelope, visitor);
  } else if (envelope->type != MessageType::state) {
    notices.add(Notice::unknown_type, location_, messages_.line_number(), envelope->type_name);
  }
  return true;
}

// If the first records have no time, we guess that no record in the file has one, and give them
// fallback_time(). Holding them back instead could take any amount of memory. This is called when a
// record with a time proves the guess wrong: we read the chunk again, and give the first records
// that time.
void ChunkReader::start_over(ChunkVisitor& visitor, Notices& notices) {
  borrowed_from_ = Notice::time_from_neighbour;
  streams_.clear();
  last_stream_ = nullptr;
  notices = {};
  visitor.start_over();
  open();
}

void ChunkReader::take_record(const Envelope& envelope, ChunkVisitor& visitor, Notices& notices) {
  StreamState& state = state_of(envelope.stream);
  if (state.schema == nullptr) throw record_before_schema(envelope);

  const StatedTime stated = stated_time(envelope, times_);
  const bool has_own_time = stated.time.has_value();
  if (!has_own_time && !borrowed_time_) std::tie(borrowed_time_, borrowed_from_) = fallback_time();
  const Instant time = stated.time.value_or(borrowed_time_.value_or(Instant{}));
  if (has_own_time) {
    borrowed_time_.emplace(time);
    if (borrowed_from_ != Notice::time_from_neighbour) return start_over(visitor, notices);
  } else {
    notices.add(borrowed_from_, location_, messages_.line_number());
  }

  if (!state.held.empty()) release_held(state, time, visitor);
  if (state.greatest_time < time) state.greatest_time = time;
  if (state.record_header == nullptr ||
      state.record_header->table_version != envelope.table_version) {
    state.record_header = &interner_.header(
        {MessageType::record, state.stream, state.schema, std::string(envelope.table_version)});
  }
  visitor.on_message({state.record_header, time, messages_.line_number(), messages_.line(),
                      stated.faults, envelope.has_non_finite_number, envelope.fitted,
                      has_own_time});
}

// Does what take_record() does, with less work, for as long as lines fit the same template as the
// record before them. They have its stream and header, and nearly always a canonical time in its
// minute.
void ChunkReader::take_fitting_records(ChunkVisitor& visitor, Notices& notices) {
  while (const Envelope* envelope = messages_.next_fitting()) {
    Instant time;
    if (!envelope->time_extracted || !times_.read_like_last(*envelope->time_extracted, time)) {
      take_record(*envelope, visitor, notices);
      continue;
    }
    // take_record() has noted the stream and time of the line before. If it started over instead,
    // nothing has been read since, so no line can have fitted.
    ASSERT(last_stream_ != nullptr);
    StreamState& state = *last_stream_;
    ASSERT(borrowed_time_ && state.greatest_time);
    copy_by_members(time, *borrowed_time_);
    if (*state.greatest_time < time) copy_by_members(time, *state.greatest_time);
    visitor.on_message({state.record_header,
                        {time.seconds, time.nanoseconds},
                        messages_.line_number(),
                        messages_.line(),
                        {.lower_case_type = !envelope->type_is_upper_case},
                        envelope->has_non_finite_number,
                        envelope->fitted});
  }
}

void ChunkReader::take_activation(const Envelope& envelope, ChunkVisitor& visitor) {
  StreamState& state = state_of(envelope.stream);
  StatedTime stated = stated_time(envelope, times_);
  // Do not add a time: a target needs only the message's position in the output.
  stated.faults.missing_time = false;
  const auto time = stated.time ? stated.time : state.greatest_time;
  state.greatest_time = std::max(state.greatest_time, time);

  state.held.push_back({std::string(messages_.line()), messages_.line_number(),
                        std::string(envelope.table_version), time, stated.faults,
                        stated.time.has_value()});
  if (time && state.schema != nullptr) release_held(state, *time, visitor);
}

void ChunkReader::release_held(StreamState& state, Instant time_if_none, ChunkVisitor& visitor) {
  for (const HeldActivation& held : state.held) {
    const MessageHeader& header =
        interner_.header({MessageType::activate_version, state.stream, state.schema, held.version});
    visitor.on_message({&header, held.time.value_or(time_if_none), held.line_number, held.line,
                        held.faults, false, nullptr, held.has_own_time});
  }
  state.held.clear();
}

}  // namespace singerlake
