#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "singerlake/json/value.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/replay/state/activation_guard.hpp"
#include "singerlake/replay/state/arrivals.hpp"
#include "singerlake/replay/state/dropped_properties.hpp"
#include "singerlake/replay/state/shard.hpp"

namespace singerlake {

// A place in one stream's order. A Position holds a chunk's rank in one plan, but a Mark names the
// chunk, so it keeps its meaning in later runs of the tap.
struct Mark {
  Instant time;
  ChunkOrder chunk;
  std::uint64_t line_number = 0;

  friend auto operator<=>(const Mark&, const Mark&) = default;
};

// `chunk` must have a range in its name.
inline Mark mark_of(const LinePlace& place, const Chunk& chunk) {
  return {place.time,
          {chunk.named_range.value_or(SecondRange()), chunk.sequence, chunk.path},
          place.line_number};
}

// Summarizes a set of chunks by their number and the sums of their digests.
struct BandDigest {
  std::uint64_t count = 0;
  std::uint64_t digest = 0;
  std::uint32_t name_digest = 0;  // Is 0 in a bookmark that has no Arrivals.

  void add(const ChunkIdentity& chunk) {
    ++count;
    digest += chunk.digest;
    name_digest += chunk.name_digest;
  }

  friend bool operator==(const BandDigest&, const BandDigest&) = default;
};

// One digest for each age band (see ChunkDigests). Empty bands are left out.
using BandDigests = std::map<int, BandDigest>;

// Records how far a run has come in appending late chunks. The bookmark's other members do not
// count those chunks until all their records behind the bookmark have been sent.
struct AppendProgress {
  // The place of the last late message that was sent. To keep the bookmark small, its chunk has no
  // path, and is identified by `chunk_digest` instead.
  Mark last_sent;
  std::uint64_t chunk_digest = 0;
  BandDigest chunks;
  Arrivals arrivals;
};

// Records how far one stream has been replayed, and which chunks the lake held before that place.
// Users store bookmarks, so read singerlake(5) before you change how one is written.
struct Bookmark {
  static constexpr int format_version = 1;

  // The settings that the bookmark was written with. The other fields depend on them.
  std::string tap_id;
  std::optional<Shard> shard;
  std::string time_zone;
  bool trust_file_names = true;
  std::optional<Instant> start;

  Mark last_sent;
  std::string filed_as;  // The name of the stream's folder, if that differs from the stream's name.
  BandDigests seen;
  std::optional<Arrivals> arrivals;  // The first release did not write these.
  std::optional<AppendProgress> appending;
  VersionHistory versions;
  DroppedProperties dropped;
};

Json to_json(const Bookmark& bookmark);
// Throws ErrorKind::usage if `value` is not a tap-singerlake bookmark that this release can read.
Bookmark bookmark_from(const Json& value);

}  // namespace singerlake
