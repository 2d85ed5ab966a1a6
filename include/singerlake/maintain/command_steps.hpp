// The steps that the maintenance commands share before and around a rewrite.
#pragma once

#include <functional>
#include <span>

#include "singerlake/maintain/rewriter.hpp"

namespace singerlake {

// Returns the options with which maintenance reads a lake (see MaintenanceContext).
ReplayOptions options_for_maintenance(const ReplayOptions& given);
// Calls `maintain` for each tap that `options` choose.
MaintenanceReport maintain_taps(const MaintenanceContext& context, const ReplayOptions& options,
                                const std::function<void(Snapshot&, Rewriter&)>& maintain,
                                const State& state = {});

// Throws ErrorKind::usage if two versions of a stream have different keys.
void require_constant_keys(std::span<const SchemaMessage* const> versions);

}  // namespace singerlake
