#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "singerlake/replay/state/bookmark.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

using ChunkSet = std::set<const Chunk*>;

// Prefix sums of chunks' digests, so that the sum for any span of time costs two binary searches.
class DigestSums {
 public:
  struct Summand {
    std::int64_t first_second = 0;
    ChunkIdentity identity;
  };

  explicit DigestSums(std::vector<Summand> summands = {});

  bool empty() const { return first_seconds_.empty(); }
  // Adds to `sum` the chunks that start within `seconds`.
  void add_to(BandDigest& sum, SecondRange seconds) const;
  // Returns the few chunks that decide the Arrivals: the newest files, and the oldest one.
  const std::vector<ChunkIdentity>& extremes() const { return extremes_; }

 private:
  std::vector<std::int64_t> first_seconds_;     // Sorted.
  std::vector<BandDigest> sums_{BandDigest()};  // Element i is the sum of the first i chunks.
  std::vector<ChunkIdentity> extremes_;
};

// Summarizes the chunks of one stream, so that a later run can tell whether a chunk was added,
// removed or changed behind the bookmark. A bookmark is too small to list the chunks themselves.
//
// A chunk's digest is a hash of its file name and size. Chunks are grouped into bands by how long
// before the bookmark they start. Band 0 is the bookmark's own second, band 1 the minute before,
// and each further band reaches twice as far back. So a century takes under 30 bands, and replaying
// from the start of a band at most doubles the work. For each band, the bookmark stores the number
// of chunks and the sum of their digests. The next run computes the same from its listing, and
// audit() compares the two.
class ChunkDigests {
 public:
  static constexpr int oldest_band = 40;

  struct Item {
    const Chunk* chunk = nullptr;
    SecondRange range;
    ChunkIdentity identity;
    // The place of the stream's first message in the chunk, if it is known. File names have only
    // whole seconds, so they cannot tell whether a chunk in the bookmark's own second is behind it
    // or ahead. Band 0 therefore counts only the chunks whose start is known to be behind.
    std::optional<Mark> start;

    bool is_behind(const Mark& mark) const {
      return range.first < mark.time.seconds || (start && *start <= mark);
    }
  };
  using Items = std::vector<const Item*>;

  ChunkDigests() = default;
  // `older` has more chunks, which start before the second of every mark. They cost much less than
  // items, but audit() and without() cannot work with them.
  explicit ChunkDigests(std::vector<Item> items, std::shared_ptr<const DigestSums> older = {});

  static ChunkIdentity identity_of(std::string_view file_name, const FileStat& stat,
                                   std::int64_t first_second);
  static SecondRange seconds_of(int band, const Mark& mark);

  std::span<const Item> items() const { return items_; }
  bool has_only_items() const { return older_ == nullptr; }
  Items items_behind(const Mark& mark, int band) const;
  // Does nothing if the start is known, because maintenance may have removed the first message.
  void note_start(const Chunk& chunk, Mark start);

  BandDigests bands_behind(const Mark& mark) const;
  // This covers the chunks ahead of any bookmark too, so it is the same for every STATE of a run.
  const Arrivals& arrivals() const { return arrivals_; }
  // Returns the digests of the chunks behind `mark`, as if those in `unseen` had not yet arrived.
  ChunkDigests without(const ChunkSet& unseen, const Mark& mark) const;

 private:
  std::span<const Item> items_in(int band, const Mark& mark) const;

  std::vector<Item> items_;  // Sorted by the first second of their range.
  DigestSums sums_;          // Of the items.
  std::shared_ptr<const DigestSums> older_;
  Arrivals arrivals_;
};

BandDigest sum_of(const ChunkDigests::Items& items);
Arrivals arrivals_of(const ChunkDigests::Items& items);

}  // namespace singerlake
