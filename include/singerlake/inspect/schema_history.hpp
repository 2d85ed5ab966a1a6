#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/stream_filter.hpp"
#include "singerlake/singer/schema_diff.hpp"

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

// Puts the sightings of all chunks in order. Safe to share between threads.
class SchemaHistory {
 public:
  // `options` must outlive the history.
  explicit SchemaHistory(const ReplayOptions& options) : options_(options) {}

  // Takes the versions of selected streams within the window. `fallback` is the range of one that
  // has no message.
  void add(const Chunk& chunk, const Sightings& sightings, SecondRange fallback);
  SchemaVersions versions();

 private:
  struct Seen {
    SecondRange range;
    const Chunk* chunk;
    std::size_t place_in_chunk;
    const SchemaMessage* version;
  };

  const ReplayOptions& options_;
  std::mutex mutex_;
  std::vector<Seen> seen_;
};

}  // namespace singerlake
