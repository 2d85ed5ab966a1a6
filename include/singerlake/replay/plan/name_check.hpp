#pragma once

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Throws ErrorKind::usage if where, mask or keys names a stream or a top-level property that no
// schema in the lake has. A typing mistake would otherwise leak a column, or send every row.
//
// The whole lake counts, whatever the window and the selection are. The search ends as soon as
// every name is found, which is usually in the header of each stream's newest chunk. No Snapshot
// may exist during the call.
void check_names(const ReplayContext& context);

}  // namespace singerlake
