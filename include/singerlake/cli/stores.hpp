#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "singerlake/base/log.hpp"
#include "singerlake/cli/settings.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// Turns settings that name a place, a path or an s3:// URL, into stores. `log` must outlive them.

std::unique_ptr<Store> open_lake(const Settings& settings, Log& log, const std::stop_token& stop);
std::unique_ptr<RewritableStore> open_for_writing(const Settings& settings, const std::string& name,
                                                  Log& log, const std::stop_token& stop);

// The part of memory_limit that open_lake's store keeps for itself.
std::size_t memory_for_store(const Settings& settings);

std::string absolute_lake(const Settings& settings);

}  // namespace singerlake
