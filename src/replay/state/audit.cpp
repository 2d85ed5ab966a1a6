#include "singerlake/replay/state/audit.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <unordered_map>

#include "singerlake/base/assert.hpp"

namespace singerlake {
namespace {

using Item = ChunkDigests::Item;
using Items = ChunkDigests::Items;

Items those_where(const Items& items, const auto& holds) {
  Items chosen;
  std::ranges::copy_if(items, std::back_inserter(chosen),
                       [&](const Item* item) { return holds(item->identity); });
  return chosen;
}

Items all_but(Items items, const Items& left_out) {
  const std::set<const Item*> sorted(left_out.begin(), left_out.end());
  std::erase_if(items, [&](const Item* item) { return sorted.contains(item); });
  return items;
}

// Returns `count` of the candidates whose digests add up to `sum`. It finds them if all but two are
// at the front.
std::optional<Items> choose_by_sum(const Items& candidates, std::size_t count, std::uint64_t sum) {
  const auto front = [&](std::size_t size) {
    return Items(candidates.begin(), candidates.begin() + static_cast<std::ptrdiff_t>(size));
  };
  if (sum_of(front(count)).digest == sum) return front(count);
  if (count == 0) return std::nullopt;

  Items chosen = front(count - std::min<std::size_t>(count, 2));
  sum -= sum_of(chosen).digest;
  std::unordered_map<std::uint64_t, const Item*> passed;
  for (const Item* item : std::span(candidates).subspan(chosen.size())) {
    if (count == 1 && item->identity.digest == sum) return Items{item};
    if (const auto other = passed.find(sum - item->identity.digest);
        count > 1 && other != passed.end()) {
      chosen.insert(chosen.end(), {other->second, item});
      return chosen;
    }
    passed.emplace(item->identity.digest, item);
  }
  return std::nullopt;
}

// Returns the items that were added to the set that `then` summarizes. Returns nullopt if any was
// removed from the set, or if no guess proves right.
std::optional<Items> proven_additions(Items items, const BandDigest& then,
                                      const Arrivals& arrivals) {
  if (items.size() < then.count) return std::nullopt;
  const std::size_t count = items.size() - then.count;
  const std::uint64_t sum = sum_of(items).digest - then.digest;
  if (count == 0) return choose_by_sum(items, count, sum);

  // The first guess goes by the bookmark's times. The other two go by the order of the times alone,
  // which also works for files that arrived after a copy, or that were brought in with old times.
  const auto time_of = [](const Item* item) { return item->identity.modified; };
  std::ranges::sort(items, std::greater(), time_of);
  Items by_arrivals = items;
  std::ranges::sort(by_arrivals, std::greater(), [&](const Item* item) {
    return std::pair(arrivals.is_new(item->identity), time_of(item));
  });
  if (auto found = choose_by_sum(by_arrivals, count, sum)) return found;
  if (auto found = choose_by_sum(items, count, sum)) return found;
  std::ranges::reverse(items);
  return choose_by_sum(items, count, sum);
}

class Auditor {
 public:
  Auditor(const ChunkDigests& digests, const Bookmark& bookmark)
      : digests_(digests), bookmark_(bookmark), arrivals_(bookmark.arrivals.value_or(Arrivals())) {}

  Audit run() && {
    for (int band = 0; band <= ChunkDigests::oldest_band; ++band) try_to_prove(band);
    look_for_known_chunks();
    for (const auto& [band, items] : unproven_) {
      if (is_other_lake()) {
        suspect(unlisted_among(items), Audit::Doubt::other_lake);
      } else if (bookmark_.arrivals && has_kept_times_) {
        settle_by_times(items, bookmark_.seen.at(band));
      } else {
        settle_without_times(band, items);
      }
    }
    if (!result_.late.empty() && is_other_lake()) result_.doubt = Audit::Doubt::other_lake;
    if (bookmark_.appending) find_begun(*bookmark_.appending);
    result_.is_all_gone = !bookmark_.seen.empty() && !has_known_chunk_behind_ &&
                          (behind_count_ == result_.late.size()) && result_.begun.empty();
    return std::move(result_);
  }

 private:
  void try_to_prove(int band) {
    Items items = digests_.items_behind(bookmark_.last_sent, band);
    // An empty band holds no late chunk, whatever it has lost.
    if (items.empty()) return;
    behind_count_ += items.size();
    const auto then = bookmark_.seen.find(band);
    const auto added = proven_additions(
        items, then == bookmark_.seen.end() ? BandDigest() : then->second, arrivals_);
    if (!added) {
      unproven_.emplace(band, std::move(items));
      return;
    }
    for (const Item* item : all_but(std::move(items), *added)) note_known(*item);
    result_.late.insert(result_.late.end(), added->begin(), added->end());
  }

  void look_for_known_chunks() {
    for (const Item& item : digests_.items()) {
      earliest_end_ = std::min(earliest_end_, item.range.last);
      const bool is_listed = arrivals_.lists_name_of(item.identity);
      listed_count_ += is_listed ? 1 : 0;
      // A listed file that has changed its size has a new time too, and that is no sign of a copy.
      if (arrivals_.lists(item.identity) ||
          (!is_listed && item.chunk->path == bookmark_.last_sent.chunk.path)) {
        note_known(item);
      } else if (is_listed) {
        note_same_lake(item);
      } else if (bookmark_.appending && bookmark_.appending->arrivals.lists(item.identity)) {
        has_known_chunk_ = true;
      }
    }
  }

  void note_same_lake(const Item& item) {
    has_known_chunk_ = true;
    has_known_chunk_behind_ |= item.is_behind(bookmark_.last_sent);
  }

  void note_known(const Item& item) {
    note_same_lake(item);
    has_kept_times_ &= arrivals_.fits_time_of(item.identity);
    latest_known_ = std::max(latest_known_, item.identity.modified);
  }

  // A piped copy has new times and other chunks, though one or two may come out the same. A plain
  // copy that has lost its oldest chunks still has its newest.
  bool is_other_lake() const {
    return !bookmark_.seen.empty() &&
           (!has_known_chunk_ || (!has_kept_times_ && 2 * listed_count_ < arrivals_.newest.size()));
  }

  void settle_by_times(const Items& items, const BandDigest& then) {
    const Items fresh = those_where(items, std::bind_front(&Arrivals::is_new, arrivals_));
    // If the band has lost nothing, then a late file with an old time has spoiled the proof.
    if (items.size() - fresh.size() >= then.count) {
      const Items unlisted = unlisted_among(items);
      return suspect(unlisted.empty() ? items : unlisted, Audit::Doubt::unknown);
    }
    const std::uint32_t missing_names =
        then.name_digest - sum_of(all_but(items, fresh)).name_digest;
    const bool has_changed_size = sum_of(fresh).name_digest == missing_names ||
                                  std::ranges::any_of(fresh, [&](const Item* item) {
                                    return item->identity.name_digest == missing_names ||
                                           arrivals_.lists_name_of(item->identity);
                                  });
    suspect(fresh, has_changed_size ? Audit::Doubt::changed_size : Audit::Doubt::none);
  }

  void settle_without_times(int band, const Items& items) {
    const Items unlisted = unlisted_among(items);
    const SecondRange seconds = ChunkDigests::seconds_of(band, bookmark_.last_sent);
    // A lake expires its oldest chunks first, by their start or by their end. Either way, an
    // expired chunk starts no later than the earliest end among the chunks that remain.
    if (items.size() >= bookmark_.seen.at(band).count || seconds.first > earliest_end_)
      return suspect(unlisted, Audit::Doubt::unknown);
    if (bookmark_.arrivals) {
      if (!unlisted.empty()) extend(result_.unchecked, seconds);
      return;
    }
    // The first release stored no times, but a late file is newer than every known one. If it is
    // only a little newer, the order in which the lake was copied explains that just as well.
    const auto newer_than = [&](Instant time) {
      return those_where(items, [&](const ChunkIdentity& chunk) { return chunk.modified > time; });
    };
    if (!newer_than(latest_known_).empty()) extend(result_.unchecked, seconds);
    suspect(newer_than({latest_known_.seconds + 60}), Audit::Doubt::unknown);
  }

  // More chunks may have come late since the interrupted run, which has sent nothing of those.
  void find_begun(const AppendProgress& progress) {
    const Items& late = result_.late;
    auto added = proven_additions(late, progress.chunks, progress.arrivals);
    if (!added) {
      added = those_where(late, std::bind_front(&Arrivals::is_new, progress.arrivals));
      const bool is_sure =
          late.size() - added->size() < progress.chunks.count &&
          (has_kept_times_ || !progress.arrivals.times) &&
          those_where(*added, std::bind_front(&Arrivals::lists_name_of, progress.arrivals)).empty();
      if (!is_sure) result_.doubt = std::max(result_.doubt, Audit::Doubt::unknown);
    }
    result_.begun = all_but(late, *added);
  }

  Items unlisted_among(const Items& items) const {
    return those_where(items, [&](const ChunkIdentity& chunk) { return !arrivals_.lists(chunk); });
  }

  void suspect(const Items& items, Audit::Doubt doubt) {
    if (items.empty()) return;
    result_.late.insert(result_.late.end(), items.begin(), items.end());
    result_.doubt = std::max(result_.doubt, doubt);
  }

  const ChunkDigests& digests_;
  const Bookmark& bookmark_;
  const Arrivals arrivals_;
  Audit result_;
  std::map<int, Items> unproven_;
  std::size_t behind_count_ = 0;
  std::int64_t earliest_end_ = std::numeric_limits<std::int64_t>::max();

  // What the chunks show that the bookmark is known to have seen.
  bool has_known_chunk_ = false;
  bool has_known_chunk_behind_ = false;
  bool has_kept_times_ = true;
  std::size_t listed_count_ = 0;
  Instant latest_known_{Instant::first_second};
};

}  // namespace

Audit audit(const ChunkDigests& digests, const Bookmark& bookmark) {
  ASSERT(digests.has_only_items());
  return Auditor(digests, bookmark).run();
}

}  // namespace singerlake
