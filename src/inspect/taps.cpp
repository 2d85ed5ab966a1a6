#include "singerlake/inspect/taps.hpp"

#include <algorithm>

namespace singerlake {

void for_each_tap(const Inspection& inspection, const std::function<void(LakeSession&)>& visit) {
  const auto& [store, options, log, progress, stop] = inspection;
  if (!options.tap_id.empty() || !options.streams.empty() || options.catalog ||
      !options.state.bookmarks().empty()) {
    LakeSession lake(store, options, log, progress, stop);
    return visit(lake);
  }
  for (Listing& listing : list_all_taps(store, log)) {
    LakeSession lake(store, options, log, progress, stop, std::move(listing));
    visit(lake);
  }
}

ChunkScan::ChunkScan(LakeSession& lake, const Inspection& inspection)
    : lake_(lake), inspection_(inspection), folders_(lake, inspection.options) {
  for (const Chunk& chunk : lake.listing.chunks) {
    const auto range = lake.loader.trusted_range(chunk);
    if (folders_.wants(chunk) &&
        (!range || inspection.options.window.overlaps(range->earliest(), range->latest()))) {
      chunks_.push_back(&chunk);
    }
  }
}

void ChunkScan::for_each(Reading reading,
                         const std::function<void(const Chunk&, std::size_t)>& read) const {
  for (const Chunk* chunk : chunks_)
    lake_.loader.prefetch(*chunk, lake_.loader.trusted_range(*chunk) ? reading : Reading::whole);
  inspection_.progress.chunks_to_survey += chunks_.size();
  lake_.pool.for_each_index(chunks_.size(), [&](std::size_t index, std::size_t worker) {
    read(*chunks_[index], worker);
    ++inspection_.progress.chunks_surveyed;
  });
}

void ChunkScan::check_choice() const {
  folders_.check_choice(inspection_.log, lake_.loader.interner().stream_names());
}

Json versioned(std::vector<Json::Member> members) {
  members.insert(members.begin(), {"version", Json::integer(1)});
  return Json::object(std::move(members));
}

Json name_to_json(const std::string& name) {
  return name.empty() ? Json() : Json::string(name);
}

}  // namespace singerlake
