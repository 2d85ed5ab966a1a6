#include "singerlake/inspect/schema_history.hpp"

#include <algorithm>

#include "singerlake/singer/schema_merge.hpp"

namespace singerlake {
namespace {

// Members of the message beside these two, such as bookmark_properties, change no table.
bool is_same_version(const SchemaMessage& a, const SchemaMessage& b) {
  return a.identity == b.identity || (a.keys == b.keys && a.schema() == b.schema());
}

void add_changes(std::vector<SchemaVersion>& versions) {
  const Coexistence coexist = [&](const std::string& a, const std::string& b) {
    return std::ranges::any_of(versions, [&](const SchemaVersion& version) {
      const Json& properties = version.message->schema()["properties"];
      return properties.contains(a) && properties.contains(b);
    });
  };
  Json earlier = versions.front().message->schema();
  for (std::size_t i = 1; i < versions.size(); ++i) {
    versions[i].changes =
        changes_between(*versions[i - 1].message, *versions[i].message, earlier, coexist);
    std::vector<Widening> ignored;
    earlier = merge_schemas(earlier, versions[i].message->schema(), ignored);
  }
}

}  // namespace

void Sightings::note_message(const TimedMessage& message) {
  if (message.label->schema == nullptr) return;
  extend(find(*message.label->schema).range, {message.time.seconds, message.time.seconds});
}

Sightings::Sighting& Sightings::find(const SchemaMessage& version) {
  if (all_.empty() || all_[last_].version != &version) {
    last_ = index_of_.try_emplace(&version, all_.size()).first->second;
    if (last_ == all_.size()) all_.push_back({&version});
  }
  return all_[last_];
}

void SchemaHistory::add(const Chunk& chunk, const Sightings& sightings, SecondRange fallback) {
  // One with no message of its own stands beside the one before it.
  std::optional<SecondRange> real;
  for (const auto& sighting : sightings.all()) {
    if (!real) real = sighting.range;
  }
  SecondRange range = real.value_or(fallback);
  const std::scoped_lock lock(mutex_);
  for (const auto& [version, own_range] : sightings.all()) {
    range = own_range.value_or(range);
    if (StreamFilter(options_).selects(version->stream->name) &&
        options_.window.overlaps(range.earliest(), range.latest())) {
      seen_.push_back({range, &chunk, seen_.size(), version});
    }
  }
}

SchemaVersions SchemaHistory::versions() {
  const std::scoped_lock lock(mutex_);
  std::ranges::sort(seen_, {}, [](const Seen& each) {
    return std::tie(each.range.first, each.chunk->named_range, each.chunk->sequence,
                    each.chunk->key, each.place_in_chunk);
  });
  SchemaVersions streams;
  std::map<const Stream*, std::size_t> in_force;
  for (const Seen& seen : seen_) {
    auto& versions = streams[seen.version->stream->name];
    const auto is_it = [&](const SchemaVersion& other) {
      return is_same_version(*other.message, *seen.version);
    };
    std::size_t& current = in_force[seen.version->stream];
    if (versions.empty() || !is_it(versions[current])) {
      current = std::ranges::find_if(versions, is_it) - versions.begin();
      if (current == versions.size()) versions.push_back({seen.version, seen.chunk->key});
      versions[current].periods.push_back(seen.range);
    }
    ++versions[current].chunks;
    versions[current].periods.back() = versions[current].periods.back().joined_with(seen.range);
  }
  for (auto& [name, versions] : streams) add_changes(versions);
  return streams;
}

}  // namespace singerlake
