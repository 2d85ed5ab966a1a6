#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "singerlake/json/value.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/replay/state/activation_guard.hpp"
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

// Summarizes a set of chunks by their number and the sum of the digests of their names and sizes.
struct BandDigest {
  std::uint64_t count = 0;
  std::uint64_t digest = 0;

  friend bool operator==(const BandDigest&, const BandDigest&) = default;
};

// One digest for each age band (see ChunkDigests). Empty bands are left out.
using BandDigests = std::map<int, BandDigest>;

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
  VersionHistory versions;
  DroppedProperties dropped;
};

Json to_json(const Bookmark& bookmark);
// Throws ErrorKind::usage if `value` is not a tap-singerlake bookmark that this release can read.
Bookmark bookmark_from(const Json& value);

}  // namespace singerlake
