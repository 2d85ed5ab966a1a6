#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "singerlake/replay/plan/folder_choice.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// What every command is given. All must outlive it.
struct Inspection {
  const Store& store;
  const ReplayOptions& options;
  Log& log;
  Progress& progress;
  std::stop_token stop;
};

// Calls `visit` for each tap of the lake in turn. Streams, catalogs and bookmarks belong to one
// tap, so with those, as with a tap_id, there is just the one that a replay would take.
void for_each_tap(const Inspection& inspection, const std::function<void(LakeSession&)>& visit);

// The chunks whose names do not rule them out.
class ChunkScan {
 public:
  // The arguments must outlive the scan.
  ChunkScan(LakeSession& lake, const Inspection& inspection);

  // Calls `read` on the workers for each chunk. `reading` says how much of a ranged one it reads.
  void for_each(Reading reading,
                const std::function<void(const Chunk&, std::size_t worker)>& read) const;
  // Call this last. It throws ErrorKind::usage if one of `streams` has matched nothing.
  void check_choice() const;

 private:
  LakeSession& lake_;
  const Inspection& inspection_;
  StreamFolderChoice folders_;
  std::vector<const Chunk*> chunks_;
};

// {"version": 1, ...}, as every --json prints it.
Json versioned(std::vector<Json::Member> members);
// Null for a tap or a stream that has no name.
Json name_to_json(const std::string& name);

}  // namespace singerlake
