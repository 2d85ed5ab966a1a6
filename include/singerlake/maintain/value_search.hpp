#pragma once

#include <string>
#include <vector>

#include "singerlake/maintain/maintain.hpp"
#include "singerlake/maintain/stream_files.hpp"
#include "singerlake/replay/options/property_setting.hpp"

namespace singerlake {

// Returns the keys of the files that erase cannot rewrite, and whose text has one of the strings or
// numbers in `where`. It searches the tap's rejected lines, and the files in the streams' folders
// that are no chunks. It also returns such a file if it cannot be read.
std::vector<std::string> files_with_values(const MaintenanceContext& context,
                                           const std::string& tap_id,
                                           const std::vector<StreamFiles>& streams,
                                           const PropertySetting& where);

}  // namespace singerlake
