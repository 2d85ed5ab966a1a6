#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake::json {

// Compares two JSON numbers exactly, however long they are. NaN is unordered.
std::partial_ordering compare_numbers(std::string_view a, std::string_view b);

// Appends the number in a spelling that depends only on its value: "1.50", "15e-1" and "0.15E+1"
// all give "1.5", and "-0" gives "0". Sharding hashes this text, so it must never change.
void append_canonical_number(std::string& out, std::string_view number);

// Returns whether a checked JSON value is a number, which may be NaN or Infinity.
constexpr bool is_number(std::string_view value) {
  return std::string_view("\"[{tfn").find(value.front()) == std::string_view::npos;
}
// Returns whether a number is written with digits alone, after any sign: 7, but not 7.0 or 7e0.
bool is_plain_integer(std::string_view number);
// Returns how many digits a finite number needs before its point, and after it: 0.025 has 0 and 3.
std::int64_t whole_digits_of(std::string_view number);
std::int64_t fraction_digits_of(std::string_view number);
// `number` must be finite. The result is a JSON number.
std::string times_power_of_ten(std::string_view number, std::int64_t power);

bool is_whole_number(std::string_view number);
// Returns nullopt unless `unit` is above 0 and has at most 18 significant digits.
std::optional<bool> is_multiple_of(std::string_view number, std::string_view unit);

}  // namespace singerlake::json
