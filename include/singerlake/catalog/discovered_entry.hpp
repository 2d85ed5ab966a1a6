#pragma once

#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// Returns the catalog entry that discovery writes for one stream, with everything selected by
// default. The keys, and the top-level properties named in `also_automatic`, cannot be deselected.
Json catalog_entry(const std::string& stream, Json schema, const std::vector<std::string>& keys,
                   const std::vector<std::string>& also_automatic);

}  // namespace singerlake
