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

// A place in one stream's order that, unlike a Position, keeps its meaning from run to run.
struct Mark {
  Instant time;
  ChunkOrder chunk;
  std::uint64_t line_number = 0;

  friend auto operator<=>(const Mark&, const Mark&) = default;
};

// Stands for a set of chunks: how many, and the sum of the digests of their names and sizes.
struct BandDigest {
  std::uint64_t count = 0;
  std::uint64_t digest = 0;

  friend bool operator==(const BandDigest&, const BandDigest&) = default;
};

// By age band (see ChunkDigests). Empty bands are left out.
using BandDigests = std::map<int, BandDigest>;

// Where one stream's replay stands, and what the lake held before that place.
// Users store this: see singerlake(5) before changing how it is written.
struct Bookmark {
  static constexpr int format_version = 1;

  // The settings under which the rest has its meaning.
  std::string tap_id;
  std::optional<Shard> shard;
  std::string time_zone;
  bool trust_file_names = true;
  std::optional<Instant> start;

  Mark last_sent;
  std::string filed_as;  // The name of the stream's stream folder, where that is not its own.
  BandDigests seen;
  VersionHistory versions;
  DroppedProperties dropped;
};

Json to_json(const Bookmark& bookmark);
// Throws ErrorKind::usage if `value` is not a bookmark of ours that this release can read.
Bookmark bookmark_from(const Json& value);

}  // namespace singerlake
