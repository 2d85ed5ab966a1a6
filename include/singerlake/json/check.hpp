#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"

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
// Throws ErrorKind::usage, with line and column, unless check() accepts `text`.
void require_valid(std::string_view text);

// A recursive-descent checker of JSON. Each step takes a pointer to the start of an element and
// returns a pointer past its end. If the element is invalid, the step records the flaw in `verdict`
// and returns null. The steps for plain strings and numbers are inline, because most values are of
// those kinds.
class Checker {
 public:
  explicit Checker(std::string_view text) : begin_(text.data()), end_(begin_ + text.size()) {}

  // `depth` is how many containers are open at `at`.
  [[gnu::always_inline]] const char* value(const char* at, std::size_t depth) {
    const char first = byte_at(at);
    if (first == '"') return string(at);
    if (is_digit(first)) return number(at);
    return other_value(at, depth);
  }
  [[gnu::always_inline]] const char* after_space(const char* at) const {
    while (byte_at(at) <= ' ' && is_space(byte_at(at))) ++at;
    return at;
  }
  const char* fail(const char* at, std::string_view cause);

  Verdict verdict;

 private:
  char byte_at(const char* at) const { return at < end_ ? *at : '\0'; }

  [[gnu::always_inline]] const char* string(const char* at) {
    at = after_plain_text(at + 1, end_);
    return byte_at(at) == '"' ? at + 1 : rest_of_string(at);
  }

  // `at` points past the sign, if there is one.
  [[gnu::always_inline]] const char* number(const char* at) {
    const char* end = byte_at(at) == '0' ? at + 1 : after_digits(at, end_);
    if (end == at) return fail(at, "a value is missing or misspelled");
    if (byte_at(end) == '.') {
      at = end + 1;
      end = after_digits(at, end_);
      if (end == at) return fail(at, "a number has no digit after its point");
    }
    return byte_at(end) == 'e' || byte_at(end) == 'E' ? exponent(end + 1) : end;
  }

  const char* other_value(const char* at, std::size_t depth);
  const char* container(const char* at, char closer, std::size_t depth);
  const char* key(const char* at);
  const char* rest_of_string(const char* at);
  const char* non_ascii_text(const char* at);
  const char* escape(const char* at);
  const char* exponent(const char* at);

  const char* begin_;
  const char* end_;
};

}  // namespace singerlake::json
