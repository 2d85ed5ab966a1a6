#pragma once

#include <string_view>

#include "singerlake/columns/column_type.hpp"

namespace singerlake {

// Returns whether Python 3.11's fromisoformat reads `text` as a timestamp, a date or a time, which
// `type` must be one of. Targets built on the Meltano SDK end the run on any other text.
bool is_python_time(std::string_view text, ValueType type);

}  // namespace singerlake
