#pragma once

#include <cstdint>
#include <string>

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Implements `singerlake plan`. It writes units of work of about equal size, each as settings to
// apply on top of the tap's config. `lake` is the value of the lake setting in each unit.
void plan_work(const ReplayContext& context, const std::string& lake, std::uint64_t workers,
               ByteSink& out);

}  // namespace singerlake
