#pragma once

#include <functional>
#include <string>
#include <vector>

#include "singerlake/replay/plan/folder_choice.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// Calls `visit` for each tap of the lake in turn. A stream selection, a catalog or a bookmark
// belongs to one tap. So if any of those or a tap_id is given, this visits only the tap that a
// replay would use.
void for_each_tap(const ReplayContext& context, const std::function<void(Snapshot&)>& visit,
                  const SurveyRequest& request = {}, const State& state = {});

// Visits the chunks whose names do not rule them out of the window or the stream selection.
class ChunkScan {
 public:
  // `lake` must outlive the scan.
  explicit ChunkScan(Snapshot& lake);

  // Calls `read` on the workers for each chunk. `reading` tells the store how much of a ranged
  // chunk to prefetch.
  void for_each(Reading reading,
                const std::function<void(const Chunk&, std::size_t worker)>& read) const;
  // Call this last. It throws ErrorKind::usage if a pattern in `streams` has matched nothing.
  void check_choice() const;

 private:
  Snapshot& lake_;
  StreamFolderChoice folders_;
  std::vector<const Chunk*> chunks_;
};

// Returns the selected streams of a chunk. If it has not been opened, its folder names the stream.
std::vector<std::string> streams_in(const SurveyedChunk* surveyed, const StreamFolder& folder,
                                    const StreamFilter& filter);

// Returns {"version": 1, ...members}, the form of every --json report.
Json versioned(std::vector<Json::Member> members);
// Returns the name as a JSON string, or JSON null if the name is empty.
Json name_to_json(const std::string& name);

}  // namespace singerlake
