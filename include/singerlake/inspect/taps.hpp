#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "singerlake/replay/plan/folder_choice.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// Calls `visit` for each tap of the lake in turn. Streams, catalogs and bookmarks belong to one
// tap, so with those, as with a tap_id, there is just the one that a replay would take.
void for_each_tap(const ReplayContext& context, const std::function<void(Snapshot&)>& visit,
                  const SurveyRequest& request = {}, const State& state = {});

// The chunks whose names do not rule them out.
class ChunkScan {
 public:
  // `lake` must outlive the scan.
  explicit ChunkScan(Snapshot& lake);

  // Calls `read` on the workers for each chunk. `reading` says how much of a ranged one it reads.
  void for_each(Reading reading,
                const std::function<void(const Chunk&, std::size_t worker)>& read) const;
  // Call this last. It throws ErrorKind::usage if one of `streams` has matched nothing.
  void check_choice() const;

 private:
  Snapshot& lake_;
  StreamFolderChoice folders_;
  std::vector<const Chunk*> chunks_;
};

// {"version": 1, ...}, as every --json prints it.
Json versioned(std::vector<Json::Member> members);
// Null for a tap or a stream that has no name.
Json name_to_json(const std::string& name);

}  // namespace singerlake
