#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace singerlake::json {

constexpr std::size_t max_depth = 1000;

struct Flaw {
  std::size_t offset;
  std::string_view cause;
};

struct Verdict {
  std::optional<Flaw> flaw;
  bool has_non_finite_number = false;
};

// Checks that `text` is one JSON value in UTF-8. Unlike simdjson it accepts what real taps write
// and Python reads: numbers of any size, half a surrogate pair, NaN and Infinity.
Verdict check(std::string_view text);

}  // namespace singerlake::json
