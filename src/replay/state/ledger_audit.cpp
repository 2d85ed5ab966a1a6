#include "singerlake/replay/state/ledger_audit.hpp"

#include <algorithm>
#include <limits>

namespace singerlake {

Audit audit(const ChunkLedger& ledger, const Bookmark& bookmark, const Window& window) {
  // Whatever has expired is older than every chunk that is left, by its start or by its end.
  std::int64_t expiry_limit = std::numeric_limits<std::int64_t>::max();
  for (const auto& item : ledger.items()) expiry_limit = std::min(expiry_limit, item.range.last);

  Audit result;
  const Mark& mark = bookmark.last_sent;
  // A band that is empty now is not visited: it cannot hold a late chunk.
  for (const auto& [band, now] : ledger.tallies_behind(mark)) {
    const Tally then = bookmark.seen.contains(band) ? bookmark.seen.at(band) : Tally();
    if (now == then) continue;
    const SecondRange seconds = ChunkLedger::seconds_of(band, mark);
    if (now.count < then.count && seconds.first <= expiry_limit) {
      if (!window.starts_after(seconds.latest())) extend(result.partly_expired, seconds);
      continue;
    }

    auto suspects = ledger.items_in(band, mark);
    const auto newcomer =
        std::ranges::find(suspects, now.digest - then.digest, &ChunkLedger::Item::digest);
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
