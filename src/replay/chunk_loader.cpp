#include "singerlake/replay/chunk_loader.hpp"

#include <algorithm>
#include <unordered_map>

#include "singerlake/replay/record_finisher.hpp"

namespace singerlake {
namespace {

void keep_earlier(std::optional<Position>& first, const Position& position) {
  if (!first || position < *first) first = position;
}

// Turns the messages of one chunk into runs, and notes what it sees on the way.
class Indexer : public ChunkVisitor {
 public:
  Indexer(const ChunkReader& reader, std::optional<SecondRange> trusted_range,
          const ReplayOptions& options, const StreamFilter& filter, RecordFinisher& finisher,
          RunBuilder& runs)
      : reader_(reader),
        trusted_range_(trusted_range),
        window_(options.window),
        filter_(filter),
        finisher_(finisher),
        runs_(runs) {}

  void on_schema(const SchemaMessage& schema) override {
    if (contents.header == nullptr) contents.header = &schema;
    auto& known = contents_of(*schema.stream).schemas;
    if (std::ranges::find(known, &schema) == known.end()) known.push_back(&schema);
  }

  void on_message(const TimedMessage& message) override {
    const std::int64_t second = message.time.seconds;
    const SecondRange so_far = real_range.value_or(SecondRange{second, second});
    real_range = {std::min(so_far.first, second), std::max(so_far.last, second)};

    StreamContents& stream = contents_of(*message.label->stream);
    if (!stream.selected) return;
    const Position position{ordering_time(message), stream.stream, 0, message.line_number};
    keep_earlier(stream.first, position);
    stream.has_data_before_window |= window_.starts_after(message.time);
    if (!window_.contains(message.time)) return;

    if (message.has_non_finite_number) note(Notice::non_finite_number, message);
    keep_earlier(contents.first_to_send, position);
    const std::string_view line = finisher_.finish(message);
    if (!finisher_.held_back().empty()) {
      contents.notices.add(Notice::property_held_back, reader_.location(), message.line_number,
                           finisher_.held_back());
    }
    contents.bytes_to_send += line.size() + 1;
    runs_.add(position.time, *message.label, message.line_number, line);
  }

  ChunkContents contents;
  std::optional<SecondRange> real_range;

 private:
  StreamContents& contents_of(const Stream& stream) {
    if (contents.streams.empty() || contents.streams[current_].stream != &stream) {
      const auto [known, is_new] = index_of_.try_emplace(&stream, contents.streams.size());
      if (is_new) contents.streams.push_back({&stream, filter_.selects(stream.name)});
      current_ = known->second;
    }
    return contents.streams[current_];
  }

  Instant ordering_time(const TimedMessage& message) {
    const Instant time = trusted_range_ ? trusted_range_->clamp(message.time) : message.time;
    if (time != message.time) note(Notice::outside_named_range, message);
    return time;
  }

  void note(Notice notice, const TimedMessage& message) {
    contents.notices.add(notice, reader_.location(), message.line_number);
  }

  const ChunkReader& reader_;
  std::optional<SecondRange> trusted_range_;
  const Window& window_;
  const StreamFilter& filter_;
  RecordFinisher& finisher_;
  RunBuilder& runs_;
  std::unordered_map<const Stream*, std::size_t> index_of_;
  std::size_t current_ = 0;
};

}  // namespace

ChunkLoader::ChunkLoader(const Store& store, const ReplayOptions& options,
                         const StreamFilter& filter, const std::stop_token& stop)
    : store_(store),
      options_(options),
      filter_(filter),
      memory_(options.memory),
      spill_(options.temp_dir, options.memory.spill_windows) {
  for (std::size_t worker = 0; worker < options.memory.workers; ++worker) {
    readers_.push_back(std::make_unique<MessageReader>(options.max_line_size, stop));
  }
}

FileFacts ChunkLoader::describe(const Chunk& chunk) const {
  try {
    return store_.describe(chunk.key);
  } catch (const Error& error) {
    throw error.at({store_.location(chunk.key)});
  }
}

const SchemaMessage* ChunkLoader::read_header(const Chunk& chunk, const FileFacts& facts,
                                              std::size_t worker) {
  return ChunkReader({store_, chunk, facts}, *readers_[worker], registry_, options_.time_zone)
      .read_header();
}

LoadedChunk ChunkLoader::load(const Chunk& chunk, const FileFacts& facts, WhenFull when_full,
                              std::size_t worker) {
  ChunkReader reader({store_, chunk, facts}, *readers_[worker], registry_, options_.time_zone);
  RunBuilder runs(memory_, spill_, when_full);
  RecordFinisher finisher(options_, chunk, facts);
  Indexer indexer(reader, trusted_range(chunk), options_, filter_, finisher, runs);
  reader.read_all(indexer, indexer.contents.notices);

  if (indexer.real_range) {
    indexer.contents.range = *indexer.real_range;
  } else {
    const std::int64_t second = reader.fallback_time().first.seconds;
    indexer.contents.range = {second, second};
  }
  return {std::move(indexer.contents), runs.finish()};
}

}  // namespace singerlake
