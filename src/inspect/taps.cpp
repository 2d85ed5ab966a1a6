#include "singerlake/inspect/taps.hpp"

#include <algorithm>

#include "singerlake/replay/shelf_choice.hpp"

namespace singerlake {

void for_each_tap(const Inspection& inspection, const std::function<void(LakeSession&)>& visit) {
  const auto& [store, options, log, progress, stop] = inspection;
  if (!options.tap_id.empty() || !options.streams.empty() || !options.state.bookmarks().empty()) {
    LakeSession lake(store, options, log, progress, stop);
    return visit(lake);
  }
  for (Listing& listing : list_all_taps(store, log)) {
    LakeSession lake(store, options, log, progress, stop, std::move(listing));
    visit(lake);
  }
}

void read_chunks(LakeSession& lake, const Inspection& inspection, Reading reading,
                 const std::function<void(const Chunk&, std::size_t)>& read) {
  const ShelfChoice shelves(lake, inspection.options);
  std::vector<const Chunk*> chunks;
  for (const Chunk& chunk : lake.listing.chunks) {
    const auto range = lake.loader.trusted_range(chunk);
    if (!shelves.wants(chunk) ||
        (range && !inspection.options.window.overlaps(range->earliest(), range->latest())))
      continue;
    chunks.push_back(&chunk);
    lake.loader.expect(chunk, range ? reading : Reading::whole);
  }
  inspection.progress.chunks_to_survey += chunks.size();
  lake.pool.for_each_index(chunks.size(), [&](std::size_t index, std::size_t worker) {
    read(*chunks[index], worker);
    ++inspection.progress.chunks_surveyed;
  });
  shelves.check_choice(inspection.log, lake.loader.registry().stream_names());
}

Json versioned(std::vector<Json::Member> members) {
  members.insert(members.begin(), {"version", Json::integer(1)});
  return Json::object(std::move(members));
}

Json name_to_json(const std::string& name) {
  return name.empty() ? Json() : Json::string(name);
}

}  // namespace singerlake
