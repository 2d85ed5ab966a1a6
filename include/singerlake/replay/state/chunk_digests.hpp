#pragma once

#include <optional>
#include <span>
#include <vector>

#include "singerlake/replay/state/bookmark.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// The chunks of one stream, summed up so briefly that a bookmark can tell later whether any has
// come, gone or changed behind it.
//
// Chunks are grouped by how long before the bookmark they start. Band 0 is the bookmark's own
// second, band 1 the minute before, and each further band reaches twice as far back. So a
// century takes under 30 bands, and replaying from the start of a band at most doubles the work.
class ChunkDigests {
 public:
  static constexpr int oldest_band = 40;

  struct Item {
    const Chunk* chunk = nullptr;
    SecondRange range;
    std::uint64_t digest = 0;
    // The stream's first message in it. Within one second, names cannot tell whether a chunk is
    // behind the bookmark or ahead, so band 0 counts only those whose start is known to be behind.
    std::optional<Mark> start;
  };

  ChunkDigests() = default;
  explicit ChunkDigests(std::vector<Item> items);

  static std::uint64_t digest_of(const Chunk& chunk, std::uint64_t size);
  static SecondRange seconds_of(int band, const Mark& mark);

  std::span<const Item> items() const { return items_; }
  std::span<const Item> items_in(int band, const Mark& mark) const;
  void note_start(const Chunk& chunk, Mark start);

  BandDigests bands_behind(const Mark& mark) const;

 private:
  std::vector<Item> items_;                    // By first second.
  std::vector<std::uint64_t> digest_sums_{0};  // Of the items before each index.
};

// What has changed behind a bookmark since it was written.
struct Audit {
  // From the first second of the earliest chunk that may be late, to that of the last.
  std::optional<SecondRange> late;
  // Those that can be told for sure.
  std::vector<const Chunk*> late_chunks;
  // Where some chunks have expired and others not. A late chunk there cannot be told.
  std::optional<SecondRange> partly_expired;
};

// Changes to chunks outside `window` do not count.
Audit audit(const ChunkDigests& digests, const Bookmark& bookmark, const Window& window);

}  // namespace singerlake
