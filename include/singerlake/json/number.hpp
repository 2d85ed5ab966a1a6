#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake::json {

// Compares two JSON numbers exactly, however long they are. NaN is unordered.
std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

// Appends one spelling for each value: "1.50", "15e-1" and "0.15E+1" all give "1.5", and -0 gives
// 0. Shards hash it, so it must never change.
void append_canonical_number(std::string& out, std::string_view number);

bool is_whole_number(std::string_view number);
// Nothing unless `unit` is above 0 and has at most 18 significant digits.
std::optional<bool> is_multiple_of(std::string_view number, std::string_view unit);

}  // namespace singerlake::json
