#pragma once

#include <vector>

#include "singerlake/inspect/taps.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// `singerlake combine`: one state from those of a plan's units, from which an unsharded tap misses
// nothing. Each sharded stream goes back to the earliest place that any shard would resume from on
// the lake as it is now, so a chunk that only some shards saw counts as late.
State combine_states(const ReplayContext& context, const std::vector<State>& states);

}  // namespace singerlake
