#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "singerlake/replay/lake_session.hpp"

namespace singerlake {

// What every command is given. All must outlive it.
struct Inspection {
  const Store& store;
  const ReplayOptions& options;
  Log& log;
  Progress& progress;
  std::stop_token stop;
};

// Calls `visit` for each tap of the lake in turn. Streams and bookmarks belong to one tap, so with
// those, as with a tap_id, there is just the one that a replay would take.
void for_each_tap(const Inspection& inspection, const std::function<void(LakeSession&)>& visit);

// Calls `read` on the workers for each chunk whose name does not rule it out. `reading` says
// how much of a ranged one it will read. Then it throws ErrorKind::usage if one of `streams` has
// matched nothing.
void read_chunks(LakeSession& lake, const Inspection& inspection, Reading reading,
                 const std::function<void(const Chunk&, std::size_t worker)>& read);

// {"version": 1, ...}, as every --json prints it.
Json versioned(std::vector<Json::Member> members);
// Null for a tap or a stream that has no name.
Json name_to_json(const std::string& name);

}  // namespace singerlake
