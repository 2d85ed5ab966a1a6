#pragma once

#include <cstdint>
#include <string>

#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// `singerlake plan`: units of work of about equal size, each as settings to lay over the tap's
// config. `lake` is what they are to call the lake.
Json plan_work(const ReplayContext& context, const std::string& lake, std::uint64_t workers);

}  // namespace singerlake
