#include "singerlake/replay/state/arrivals.hpp"

#include <algorithm>
#include <functional>

namespace singerlake {

Arrivals Arrivals::of(std::vector<ChunkIdentity> chunks) {
  Arrivals result;
  if (chunks.size() > most_listed) {
    // The digest breaks ties, so that the order of the listing makes no difference.
    std::ranges::partial_sort(
        chunks, chunks.begin() + most_listed + 1, std::greater(),
        [](const ChunkIdentity& chunk) { return std::pair(chunk.modified, chunk.digest); });
    result.times = {std::ranges::min(chunks, {}, &ChunkIdentity::modified).modified,
                    chunks[most_listed].modified, chunks.front().modified};
    chunks.resize(most_listed);
  }
  for (const ChunkIdentity& chunk : chunks) result.newest.push_back(chunk.fingerprint());
  std::ranges::sort(result.newest);
  return result;
}

bool Arrivals::lists(const ChunkIdentity& chunk) const {
  return std::ranges::binary_search(newest, chunk.fingerprint());
}

bool Arrivals::lists_name_of(const ChunkIdentity& chunk) const {
  return std::ranges::binary_search(newest, std::uint64_t{chunk.name_digest}, {},
                                    [](std::uint64_t fingerprint) { return fingerprint >> 16; });
}

bool Arrivals::is_new(const ChunkIdentity& chunk) const {
  return !lists(chunk) && (!times || !fits_time_of(chunk));
}

// The earliest time is compared in whole seconds, because tar and S3 drop the fraction.
bool Arrivals::fits_time_of(const ChunkIdentity& chunk) const {
  return !times || (chunk.modified.seconds >= times->earliest.seconds &&
                    chunk.modified <= (lists(chunk) ? times->latest : times->latest_unlisted));
}

}  // namespace singerlake
