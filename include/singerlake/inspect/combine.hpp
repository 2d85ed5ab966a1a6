#pragma once

#include <vector>

#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// Implements `singerlake combine`. It joins the states of a plan's units into one, from which an
// unsharded tap misses no record. A sharded stream goes back to the earliest place that any of its
// shards would resume from on the lake as it is now. So a chunk that only some shards saw counts as
// late. In a stream with no key, such a chunk is left for the tap to append, if that is possible.
State combine_states(const ReplayContext& context, const std::vector<State>& states);

}  // namespace singerlake
