#pragma once

#include <compare>
#include <string_view>

namespace singerlake::json {

// Compares two JSON numbers exactly, however long they are. NaN is unordered.
std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

}  // namespace singerlake::json
