#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Finds parts of a RECORD line. Where a name is repeated the last counts, as in targets.

std::string_view record_in(RecordLine line);

// Makes `values` the JSON text of each of these top-level properties: empty where it is absent.
void find_properties(RecordLine line, std::span<const std::string> names,
                     std::vector<std::string_view>& values);

// Whether none of these is absent or null. It is quicker, since it stops at the first of each.
bool has_values_for(RecordLine line, std::span<const std::string> names);

}  // namespace singerlake
