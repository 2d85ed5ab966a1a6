#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "singerlake/base/time/instant.hpp"

namespace singerlake {

// What a bookmark can know of one chunk without opening it.
struct ChunkIdentity {
  std::uint64_t digest = 0;       // Of the file's name and size.
  std::uint32_t name_digest = 0;  // Stays the same if the file changes its size.
  Instant modified;

  // The name's digest, followed by 16 bits that depend on the size.
  std::uint64_t fingerprint() const {
    return (std::uint64_t{name_digest} << 16) | (digest & 0xFFFF);
  }
};

// Tells the chunks that a run knew of from those that arrived afterwards.
//
// One greatest modification time would not do. Writers that work at the same time publish their
// files out of order, and S3 keeps only whole seconds. So the newest files are listed one by one,
// and the times speak only for the older ones.
struct Arrivals {
  static constexpr std::size_t most_listed = 24;

  // Modification times.
  struct Times {
    Instant earliest;
    Instant latest_unlisted;
    Instant latest;

    friend bool operator==(const Times&, const Times&) = default;
  };

  static Arrivals of(std::vector<ChunkIdentity> chunks);

  bool lists(const ChunkIdentity& chunk) const;
  bool lists_name_of(const ChunkIdentity& chunk) const;
  // Returns whether the chunk has arrived or changed since. If `times` is set, the answer is only
  // evidence, because a copy of the lake has other times, and a late file may have an old one.
  bool is_new(const ChunkIdentity& chunk) const;
  // Given a chunk that was there at the time, returns whether it has kept its modification time.
  bool fits_time_of(const ChunkIdentity& chunk) const;

  std::vector<std::uint64_t> newest;  // Fingerprints, in ascending order.
  std::optional<Times> times;         // Not set if `newest` lists every chunk.

  friend bool operator==(const Arrivals&, const Arrivals&) = default;
};

}  // namespace singerlake
