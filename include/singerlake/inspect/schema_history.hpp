#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"
#include "singerlake/schema/diff.hpp"

namespace singerlake {

// The schema versions that one chunk holds, each with the time range of its messages.
class Sightings {
 public:
  struct Sighting {
    const SchemaMessage* version;
    std::optional<SecondRange> range;
  };

  void note_schema(const SchemaMessage& version) { find(version); }
  void note_message(const TimedMessage& message);
  // Returns the sightings in the file's order.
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
  std::vector<SecondRange> periods;   // There are several if another version came in between.
  std::vector<SchemaChange> changes;  // The changes from the previous version.
};

// Maps each stream to its versions, in the order of their first appearance.
using SchemaVersions = std::map<std::string, std::vector<SchemaVersion>>;

enum class BadLines : std::uint8_t { fail, skip };

// Puts the sightings of all chunks in time order. Many threads may add to it at once. After they
// have finished, one thread may read it.
class SchemaHistory {
 public:
  // `scope` must outlive the history.
  explicit SchemaHistory(const Scope& scope) : scope_(scope) {}

  // Adds the versions of the selected streams that overlap the window. `fallback` is the range to
  // use if none of the sightings has one.
  void add(const Chunk& chunk, const Sightings& sightings, SecondRange fallback);
  // Adds what a replay would learn about the chunk before its first record: the first SCHEMA of a
  // ranged chunk, or every SCHEMA of any other.
  void read(ChunkLoader& loader, const Chunk& chunk, std::size_t worker, BadLines bad_lines);

  // Returns each SCHEMA message once, in the order of first appearance.
  std::vector<const SchemaMessage*> messages();
  // A SCHEMA that only spells the previous version differently does not count as a new version.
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
