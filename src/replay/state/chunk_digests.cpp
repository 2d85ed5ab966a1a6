#include "singerlake/replay/state/chunk_digests.hpp"

#include <algorithm>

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

DigestSums::DigestSums(std::vector<Summand> summands) {
  if (!std::ranges::is_sorted(summands, {}, &Summand::first_second))
    std::ranges::sort(summands, {}, &Summand::first_second);
  first_seconds_.reserve(summands.size());
  sums_.reserve(summands.size() + 1);
  for (const auto& [first_second, identity] : summands) {
    first_seconds_.push_back(first_second);
    sums_.emplace_back(sums_.back()).add(identity);
  }
  // The newest files mostly come last, and finding them is quicker if they come first.
  std::ranges::reverse(summands);
  const auto age = [](const Summand& each) {
    return std::pair(each.identity.modified, each.identity.digest);
  };
  const auto rest =
      summands.begin() + std::min<std::ptrdiff_t>(Arrivals::most_listed + 1, std::ssize(summands));
  std::ranges::partial_sort(summands, rest, std::greater(), age);
  for (const Summand& each : std::span(summands.begin(), rest)) extremes_.push_back(each.identity);
  if (rest != summands.end())
    extremes_.push_back(std::ranges::min_element(rest, summands.end(), {}, age)->identity);
}

void DigestSums::add_to(BandDigest& sum, SecondRange seconds) const {
  const auto begin = first_seconds_.begin();
  const BandDigest& before = sums_[std::ranges::lower_bound(first_seconds_, seconds.first) - begin];
  const BandDigest& after = sums_[std::ranges::upper_bound(first_seconds_, seconds.last) - begin];
  sum.count += after.count - before.count;
  sum.digest += after.digest - before.digest;
  sum.name_digest += after.name_digest - before.name_digest;
}

ChunkDigests::ChunkDigests(std::vector<Item> items, std::shared_ptr<const DigestSums> older)
    : items_(std::move(items)), older_(older && !older->empty() ? std::move(older) : nullptr) {
  std::ranges::sort(items_, {}, place_of);
  std::vector<DigestSums::Summand> summands;
  summands.reserve(items_.size());
  for (const Item& item : items_) summands.push_back({item.range.first, item.identity});
  sums_ = DigestSums(std::move(summands));
  std::vector<ChunkIdentity> extremes = sums_.extremes();
  if (older_) std::ranges::copy(older_->extremes(), std::back_inserter(extremes));
  arrivals_ = Arrivals::of(std::move(extremes));
}

// The digests leave out the folder, since that changes when a lake is copied. The first second
// tells apart files that have the same name in different folders.
ChunkIdentity ChunkDigests::identity_of(std::string_view file_name, const FileStat& stat,
                                        std::int64_t first_second) {
  return {digest_of(file_name, stat.size),
          static_cast<std::uint32_t>(digest_of(file_name, first_second)), stat.modified};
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
  if (item != items_.end() && item->chunk == &chunk && !item->start) item->start = std::move(start);
}

ChunkDigests::Items ChunkDigests::items_behind(const Mark& mark, int band) const {
  Items behind;
  for (const Item& item : items_in(band, mark)) {
    if (item.is_behind(mark)) behind.push_back(&item);
  }
  return behind;
}

BandDigests ChunkDigests::bands_behind(const Mark& mark) const {
  BandDigests bands;
  if (const Items items = items_behind(mark, 0); !items.empty()) bands[0] = sum_of(items);
  for (int band = 1; band <= oldest_band; ++band) {
    BandDigest sum;
    sums_.add_to(sum, seconds_of(band, mark));
    if (older_) older_->add_to(sum, seconds_of(band, mark));
    if (sum.count > 0) bands[band] = sum;
  }
  return bands;
}

ChunkDigests ChunkDigests::without(const ChunkSet& unseen, const Mark& mark) const {
  ASSERT(has_only_items());
  std::vector<Item> seen;
  for (int band = 0; band <= oldest_band; ++band) {
    for (const Item* item : items_behind(mark, band)) {
      if (!unseen.contains(item->chunk)) seen.push_back(*item);
    }
  }
  return ChunkDigests(std::move(seen));
}

BandDigest sum_of(const ChunkDigests::Items& items) {
  BandDigest sum;
  for (const auto* item : items) sum.add(item->identity);
  return sum;
}

Arrivals arrivals_of(const ChunkDigests::Items& items) {
  std::vector<ChunkIdentity> identities;
  identities.reserve(items.size());
  for (const auto* item : items) identities.push_back(item->identity);
  return Arrivals::of(std::move(identities));
}

}  // namespace singerlake
