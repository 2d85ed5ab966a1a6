#include "singerlake/replay/state/chunk_digests.hpp"

#include <algorithm>
#include <limits>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/digest.hpp"

namespace singerlake {
namespace {

std::int64_t first_second_of(const ChunkDigests::Item& item) {
  return item.range.first;
}

std::pair<std::int64_t, const Chunk*> place_of(const ChunkDigests::Item& item) {
  return {item.range.first, item.chunk};
}

std::int64_t seconds_reached_by(int band) {
  return band == 0 ? 0 : std::int64_t{30} << band;
}

}  // namespace

ChunkDigests::ChunkDigests(std::vector<Item> items) : items_(std::move(items)) {
  std::ranges::sort(items_, {}, place_of);
  for (const Item& item : items_) digest_sums_.push_back(digest_sums_.back() + item.digest);
}

// Neither the folder nor the modification time counts, since both change when a lake is copied.
std::uint64_t ChunkDigests::digest_of(const Chunk& chunk, std::uint64_t size) {
  return singerlake::digest_of(chunk.file_name(), size);
}

SecondRange ChunkDigests::seconds_of(int band, const Mark& mark) {
  ASSERT(band >= 0 && band <= oldest_band);
  const std::int64_t now = mark.time.seconds;
  return {now - seconds_reached_by(band), band == 0 ? now : now - seconds_reached_by(band - 1) - 1};
}

std::span<const ChunkDigests::Item> ChunkDigests::items_in(int band, const Mark& mark) const {
  const SecondRange seconds = seconds_of(band, mark);
  return {std::ranges::lower_bound(items_, seconds.first, {}, first_second_of),
          std::ranges::upper_bound(items_, seconds.last, {}, first_second_of)};
}

void ChunkDigests::note_start(const Chunk& chunk, Mark start) {
  const auto item =
      std::ranges::lower_bound(items_, std::pair(start.chunk.range.first, &chunk), {}, place_of);
  if (item != items_.end() && item->chunk == &chunk) item->start = std::move(start);
}

BandDigests ChunkDigests::bands_behind(const Mark& mark) const {
  BandDigests bands;
  for (const Item& item : items_in(0, mark)) {
    if (!item.start || mark < *item.start) continue;
    ++bands[0].count;
    bands[0].digest += item.digest;
  }
  for (int band = 1; band <= oldest_band; ++band) {
    const auto items = items_in(band, mark);
    if (items.empty()) continue;
    const std::size_t begin = items.data() - items_.data();
    bands[band] = {items.size(), digest_sums_[begin + items.size()] - digest_sums_[begin]};
  }
  return bands;
}

Audit audit(const ChunkDigests& digests, const Bookmark& bookmark, const Window& window) {
  // A lake expires its oldest chunks first, by their start or by their end. Either way, an expired
  // chunk starts no later than the earliest end among the chunks that remain.
  std::int64_t expiry_limit = std::numeric_limits<std::int64_t>::max();
  for (const auto& item : digests.items()) expiry_limit = std::min(expiry_limit, item.range.last);

  Audit result;
  const Mark& mark = bookmark.last_sent;
  // The loop skips bands that are empty now, since they cannot hold a late chunk.
  for (const auto& [band, now] : digests.bands_behind(mark)) {
    const BandDigest then = bookmark.seen.contains(band) ? bookmark.seen.at(band) : BandDigest();
    if (now == then) continue;
    const SecondRange seconds = ChunkDigests::seconds_of(band, mark);
    if (now.count < then.count && seconds.first <= expiry_limit) {
      if (!window.starts_after(seconds.latest())) extend(result.partly_expired, seconds);
      continue;
    }

    auto suspects = digests.items_in(band, mark);
    const auto newcomer =
        std::ranges::find(suspects, now.digest - then.digest, &ChunkDigests::Item::digest);
    const bool is_sure = now.count == then.count + 1 && newcomer != suspects.end();
    if (is_sure) suspects = {newcomer, 1};
    for (const auto& item : suspects) {
      if (!window.overlaps(item.range.earliest(), item.range.latest())) continue;
      extend(result.late, {item.range.first, item.range.first});
      if (is_sure || then.count == 0) result.late_chunks.push_back(item.chunk);
    }
  }
  return result;
}

}  // namespace singerlake
