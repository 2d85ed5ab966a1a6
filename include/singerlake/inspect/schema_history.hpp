#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"
#include "singerlake/replay/options/stream_filter.hpp"
#include "singerlake/schema/diff.hpp"

namespace singerlake {

// The versions that one chunk holds, with the times of their messages.
class Sightings {
 public:
  struct Sighting {
    const SchemaMessage* version;
    std::optional<SecondRange> range;
  };

  void note_schema(const SchemaMessage& version) { find(version); }
  void note_message(const TimedMessage& message);
  // In the file's order.
  const std::vector<Sighting>& all() const { return all_; }

 private:
  Sighting& find(const SchemaMessage& version);

  std::vector<Sighting> all_;
  std::map<const SchemaMessage*, std::size_t> index_of_;
  std::size_t last_ = 0;
};

struct SchemaVersion {
  const SchemaMessage* message;
  std::string first_file;
  std::uint64_t chunks = 0;
  std::vector<SecondRange> periods;   // Several, if another version came between.
  std::vector<SchemaChange> changes;  // From the version before.
};

// By stream, each in the order of first appearance.
using SchemaVersions = std::map<std::string, std::vector<SchemaVersion>>;

enum class BadLines : std::uint8_t { fail, skip };

// Puts the sightings of all chunks in order. Any threads may add to it at once, and one may then
// read it.
class SchemaHistory {
 public:
  // `scope` must outlive the history.
  explicit SchemaHistory(const Scope& scope) : scope_(scope) {}

  // Takes the versions of selected streams within the window. `fallback` is the range of one that
  // has no message.
  void add(const Chunk& chunk, const Sightings& sightings, SecondRange fallback);
  // Adds what a replay learns of a chunk before it starts: the first SCHEMA of a ranged one, and
  // every SCHEMA of any other.
  void read(ChunkLoader& loader, const Chunk& chunk, std::size_t worker, BadLines bad_lines);

  // Each SCHEMA message that was seen, once, in the order of first appearance.
  std::vector<const SchemaMessage*> messages();
  // A message that only respells the version before it is no version of its own.
  SchemaVersions versions();

 private:
  struct Seen {
    SecondRange range;
    const Chunk* chunk;
    std::size_t place_in_chunk;
    const SchemaMessage* version;
  };

  void sort_sightings();

  const Scope& scope_;
  std::mutex mutex_;
  std::vector<Seen> seen_;
};

}  // namespace singerlake
