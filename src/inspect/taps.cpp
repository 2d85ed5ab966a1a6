#include "singerlake/inspect/taps.hpp"

#include <set>

namespace singerlake {

void for_each_tap(const ReplayContext& context, const std::function<void(Snapshot&)>& visit,
                  const SurveyRequest& request, const State& state) {
  const Scope& scope = context.options.scope;
  if (!scope.tap_id.empty() || !scope.streams.selects_all() || !state.bookmarks().empty()) {
    Snapshot lake(context, request);
    return visit(lake);
  }
  for (Listing& listing : list_all_taps(context.store, context.log)) {
    Snapshot lake(context, request, std::move(listing));
    visit(lake);
  }
}

ChunkScan::ChunkScan(Snapshot& lake) : lake_(lake), folders_(lake) {
  for (const Chunk& chunk : lake.listing.chunks) {
    const auto range = lake.loader.trusted_range(chunk);
    if (folders_.wants(chunk) &&
        (!range || lake.scope.window.overlaps(range->earliest(), range->latest()))) {
      chunks_.push_back(&chunk);
    }
  }
}

void ChunkScan::for_each(Reading reading,
                         const std::function<void(const Chunk&, std::size_t)>& read) const {
  for (const Chunk* chunk : chunks_)
    lake_.loader.prefetch(*chunk, lake_.loader.trusted_range(*chunk) ? reading : Reading::whole);
  lake_.context.progress.chunks_to_survey += chunks_.size();
  lake_.context.workers.pool.for_each_index(chunks_.size(),
                                            [&](std::size_t index, std::size_t worker) {
                                              read(*chunks_[index], worker);
                                              ++lake_.context.progress.chunks_surveyed;
                                            });
}

void ChunkScan::check_choice() const {
  folders_.check_choice(lake_.context.log, lake_.loader.interner().stream_names());
}

std::vector<std::string> streams_in(const SurveyedChunk* surveyed, const StreamFolder& folder,
                                    const StreamFilter& filter) {
  if (surveyed == nullptr || surveyed->schemas.empty()) return {folder.name()};
  std::set<std::string> names;
  for (const SchemaMessage* version : surveyed->schemas) {
    if (filter.selects(version->stream->name)) names.insert(version->stream->name);
  }
  return {names.begin(), names.end()};
}

Json versioned(std::vector<Json::Member> members) {
  members.insert(members.begin(), {"version", Json::integer(1)});
  return Json::object(std::move(members));
}

Json name_to_json(const std::string& name) {
  return name.empty() ? Json() : Json::string(name);
}

}  // namespace singerlake
