#pragma once

#include <stop_token>

#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// The first pass of latest_only: reads the key of every record in the plan, and fills in
// `foresight.superseded`. Returns how much temporary disk that took.
std::uint64_t find_superseded(LakeSession& lake, const Plan& plan, const ReplayOptions& options,
                              Progress& progress, const std::stop_token& stop,
                              Foresight& foresight);

}  // namespace singerlake
