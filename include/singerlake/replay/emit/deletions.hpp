#pragma once

#include <span>

#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/plan/plan.hpp"

namespace singerlake {

// Finds the ACTIVATE_VERSION messages that drop_deleted applies. `contents` has those of the plan's
// chunks by rank, from Product::keys.
//
// Activating an incomplete version would drop rows that the source still has. So this runs the
// checks of a plain replay ahead of time, and leaves out the messages that they would withhold.
Deletions find_deletions(const Snapshot& lake, const Plan& plan, const Resumption& resumption,
                         std::span<const ChunkContents> contents);

}  // namespace singerlake
