#pragma once

#include <span>
#include <stop_token>

#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// A catalog of these versions, which are in chunk order.
Json catalog_of(std::span<const SchemaMessage* const> versions, ReplayOptions options, Log& log);

// The catalog of the whole lake, whatever window, streams and state the options hold.
Json discover(const Store& store, ReplayOptions options, Log& log, Progress& progress,
              const std::stop_token& stop);

}  // namespace singerlake
