#pragma once

#include <optional>
#include <span>
#include <vector>

#include "singerlake/replay/state/bookmark.hpp"

namespace singerlake {

// Summarizes the chunks of one stream, so that a later run can tell whether a chunk was added,
// removed or changed behind the bookmark. A bookmark is too small to list the chunks themselves.
//
// A chunk's digest is a hash of its file name and size. Chunks are grouped into bands by how long
// before the bookmark they start. Band 0 is the bookmark's own second, band 1 the minute before,
// and each further band reaches twice as far back. So a century takes under 30 bands, and replaying
// from the start of a band at most doubles the work. For each band, the bookmark stores the number
// of chunks and the sum of their digests. The next run computes the same from its listing, and
// audit() compares the two.
//
// For example, take a bookmark at 12:00:00. Its band 4 covers 11:52:00 to 11:55:59. If chunks with
// the digests 5 and 9 start at 11:53 and 11:55, the bookmark stores (2 chunks, sum 14). Later, a
// chunk with the digest 7 arrives that starts at 11:54, so the next run finds (3 chunks, sum 21).
// The count grew by one, and 21 - 14 is the digest of a chunk in the band. That chunk is the late
// one, and the stream rewinds to 11:54. After any other change, such as two new chunks or a new
// size, every chunk in the band is a suspect, and the stream rewinds to the earliest, at 11:53.
//
// Deleting the oldest chunks of a lake must not cause a replay. So if a band has fewer chunks than
// before and reaches back to the oldest ones left, it counts as partly expired. The price is that a
// late chunk in such a band goes unnoticed, and the tap warns of that.
//
// The digests are kept as prefix sums, so each band after band 0 costs two binary searches.
class ChunkDigests {
 public:
  static constexpr int oldest_band = 40;

  struct Item {
    const Chunk* chunk = nullptr;
    SecondRange range;
    std::uint64_t digest = 0;
    // The place of the stream's first message in the chunk, if it is known. File names have only
    // whole seconds, so they cannot tell whether a chunk in the bookmark's own second is behind it
    // or ahead. Band 0 therefore counts only the chunks whose start is known to be behind.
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
  std::vector<Item> items_;  // Sorted by the first second of their range.
  // Element i is the sum of the first i items' digests.
  std::vector<std::uint64_t> digest_sums_{0};
};

// What has changed behind a bookmark since it was written.
struct Audit {
  // Runs from the start of the earliest chunk that may be late to the start of the latest one.
  std::optional<SecondRange> late;
  // The chunks that are certainly late. This can be empty even if `late` is set.
  std::vector<const Chunk*> late_chunks;
  // The span in which some chunks have expired and others remain. A late chunk that starts there
  // cannot be detected.
  std::optional<SecondRange> partly_expired;
};

// Compares the stream's chunks with the bookmark's digests, ignoring chunks outside `window`.
Audit audit(const ChunkDigests& digests, const Bookmark& bookmark, const Window& window);

}  // namespace singerlake
