#include "singerlake/inspect/schema_history.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "singerlake/columns/column_type.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merged_schema.hpp"

namespace singerlake {
namespace {

class SightingVisitor : public ChunkVisitor {
 public:
  explicit SightingVisitor(BadLines bad_lines) : bad_lines_(bad_lines) {}

  void start_over() override { sightings = {}; }
  void on_schema(const SchemaMessage& version) override { sightings.note_schema(version); }
  void on_message(const TimedMessage& message) override { sightings.note_message(message); }
  void on_bad_line(const Place& /*place*/, const Error& cause, MessageReader& /*reader*/) override {
    if (bad_lines_ != BadLines::skip) throw cause;
  }

  Sightings sightings;

 private:
  BadLines bad_lines_;
};

// Tells whether any SCHEMA message of a stream declares both of two top-level properties.
class CoexistenceIndex {
 public:
  explicit CoexistenceIndex(std::vector<const SchemaMessage*> messages)
      : messages_(std::move(messages)) {}

  bool coexist(const std::string& a, const std::string& b) {
    // Most streams have no likely rename, and so never need the index.
    for (const SchemaMessage* message : std::exchange(messages_, {})) {
      for (const Json::Member& property : message->schema()["properties"].members())
        declaring_[property.key].push_back(message);
    }
    const auto [answer, is_new] = answers_.try_emplace({a, b});
    if (!is_new) return answer->second;
    const bool a_is_rarer = declaring_[a].size() < declaring_[b].size();
    answer->second = std::ranges::any_of(declaring_[a_is_rarer ? a : b], [&](const auto* message) {
      return message->schema()["properties"].contains(a_is_rarer ? b : a);
    });
    return answer->second;
  }

 private:
  std::vector<const SchemaMessage*> messages_;  // Those that are not in the index yet.
  std::map<std::string, std::vector<const SchemaMessage*>> declaring_;
  std::map<std::pair<std::string, std::string>, bool> answers_;
};

// Numbers the versions of one stream as its messages are seen.
class VersionList {
 public:
  // `messages` are all the SCHEMA messages of the stream.
  explicit VersionList(std::vector<const SchemaMessage*> messages)
      : coexistence_(std::move(messages)) {}

  void add(const SchemaMessage& message, const Chunk& chunk, SecondRange range) {
    const auto [known, is_new] = index_by_text_.try_emplace(text_of(message));
    if (is_new) known->second = add_version(message, chunk);
    SchemaVersion& version = versions[known->second];
    if (std::exchange(in_force_, known->second) != known->second) version.periods.push_back(range);
    ++version.chunks;
    version.periods.back() = version.periods.back().joined_with(range);
  }

  std::vector<SchemaVersion> versions;

 private:
  // Other members of the message, such as bookmark_properties, change no table.
  const std::string& text_of(const SchemaMessage& message) {
    const auto [known, is_new] = texts_.try_emplace(&message);
    if (is_new)
      known->second = to_string(Json::array({message.schema(), Json::strings(message.keys)}),
                                JsonStyle::canonical);
    return known->second;
  }

  // Returns the index of the version that `message` is or respells.
  std::size_t add_version(const SchemaMessage& message, const Chunk& chunk) {
    std::vector<SchemaChange> changes;
    if (in_force_) {
      if (*in_force_ + 1 < versions.size() && changes_from(*in_force_, message).empty())
        return *in_force_;
      changes = changes_from(versions.size() - 1, message);
      if (changes.empty()) return versions.size() - 1;
    }
    earlier_.add(message.schema());
    versions.push_back(
        {.message = &message, .first_file = chunk.key, .changes = std::move(changes)});
    return versions.size() - 1;
  }

  std::vector<SchemaChange> changes_from(std::size_t index, const SchemaMessage& newer) {
    const Coexistence coexist = std::bind_front(&CoexistenceIndex::coexist, &coexistence_);
    const SchemaMessage& older = *versions[index].message;
    return changes_between({older.schema(), older.keys}, {newer.schema(), newer.keys},
                           earlier_.part_for(newer.schema()), coexist, column_change);
  }

  static std::optional<ColumnChange> column_change(const Json& older, const Json& newer) {
    const ColumnType from = column_type_of(older);
    const ColumnType to = column_type_of(newer);
    if (to_string(from) == to_string(to)) return std::nullopt;
    return ColumnChange{
        fmt::format("its column goes from {} to {}", to_string(from), to_string(to)),
        from.holds(to)};
  }

  CoexistenceIndex coexistence_;
  std::map<const SchemaMessage*, std::string> texts_;
  std::map<std::string_view, std::size_t> index_by_text_;
  std::optional<std::size_t> in_force_;
  MergedSchema earlier_;  // All versions so far.
};

}  // namespace

void Sightings::note_message(const TimedMessage& message) {
  if (message.header->schema == nullptr) return;
  extend(find(*message.header->schema).range, {message.time.seconds, message.time.seconds});
}

Sightings::Sighting& Sightings::find(const SchemaMessage& version) {
  if (all_.empty() || all_[last_].version != &version) {
    last_ = index_of_.try_emplace(&version, all_.size()).first->second;
    if (last_ == all_.size()) all_.push_back({&version});
  }
  return all_[last_];
}

void SchemaHistory::add(const Chunk& chunk, const Sightings& sightings, SecondRange fallback) {
  // A version with no message of its own takes the range of the version before it. If it comes
  // first, it takes the first range in the chunk.
  std::optional<SecondRange> real;
  for (const auto& sighting : sightings.all()) {
    if (!real) real = sighting.range;
  }
  SecondRange range = real.value_or(fallback);
  const std::scoped_lock lock(mutex_);
  for (const auto& [version, own_range] : sightings.all()) {
    range = own_range.value_or(range);
    if (scope_.streams.selects(version->stream->name) &&
        scope_.window.overlaps(range.earliest(), range.latest())) {
      seen_.push_back({range, &chunk, seen_.size(), version});
    }
  }
}

void SchemaHistory::read(ChunkLoader& loader, const Chunk& chunk, std::size_t worker,
                         BadLines bad_lines) {
  ChunkReader reader = loader.reader_for(chunk, loader.stat(chunk), worker);
  SightingVisitor visitor(bad_lines);
  const auto named_range = scope_.trusted_range(chunk);
  if (!named_range) {
    Notices ignored;
    reader.read_all(visitor, ignored);
  } else if (const SchemaMessage* header = reader.read_header()) {
    visitor.on_schema(*header);
  }
  const std::int64_t second = reader.fallback_time().first.seconds;
  add(chunk, visitor.sightings, named_range.value_or(SecondRange{second, second}));
}

std::vector<const SchemaMessage*> SchemaHistory::messages() {
  sort_sightings();
  std::vector<const SchemaMessage*> found;
  std::set<const SchemaMessage*> met;
  for (const Seen& seen : seen_) {
    if (met.insert(seen.version).second) found.push_back(seen.version);
  }
  return found;
}

SchemaVersions SchemaHistory::versions() {
  std::map<const Stream*, std::vector<const SchemaMessage*>> by_stream;
  for (const SchemaMessage* message : messages()) by_stream[message->stream].push_back(message);
  std::map<const Stream*, VersionList> lists;
  for (auto& [stream, own] : by_stream) lists.try_emplace(stream, std::move(own));
  for (const Seen& seen : seen_)
    lists.at(seen.version->stream).add(*seen.version, *seen.chunk, seen.range);

  SchemaVersions streams;
  for (auto& [stream, list] : lists) streams[stream->name] = std::move(list.versions);
  return streams;
}

void SchemaHistory::sort_sightings() {
  std::ranges::sort(seen_, {}, [](const Seen& each) {
    return std::tie(each.range.first, each.chunk->named_range, each.chunk->sequence,
                    each.chunk->key, each.place_in_chunk);
  });
}

}  // namespace singerlake
