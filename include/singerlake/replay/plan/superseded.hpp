#pragma once

#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Makes the first pass of latest_only, which reads the key of every record in the plan.
// If `all_contents` is not null, it reads the other chunks too, and stores what each holds by its
// rank.
std::shared_ptr<const Superseded> find_superseded(Snapshot& lake, const Plan& plan,
                                                  std::vector<ChunkContents>* all_contents);

}  // namespace singerlake
