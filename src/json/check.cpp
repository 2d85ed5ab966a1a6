#include "singerlake/json/check.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>
#include <simdjson.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake::json {

Verdict check(std::string_view text) {
  if (text.empty()) text = "";  // A null data() would look like a failed step.
  Checker checker(text);
  if (const char* at = checker.value(checker.after_space(text.data()), 0)) {
    at = checker.after_space(at);
    if (at != text.data() + text.size()) checker.fail(at, "more text follows the value");
  }
  return checker.verdict;
}

void require_valid(std::string_view text) {
  const auto flaw = check(text).flaw;
  if (!flaw) return;
  const std::string_view before = text.substr(0, flaw->offset);
  throw Error(
      ErrorKind::usage,
      fmt::format("not valid JSON at line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                  before.size() - (before.rfind('\n') + 1) + 1, flaw->cause));
}

const char* Checker::fail(const char* at, std::string_view cause) {
  verdict.flaw =
      Flaw{static_cast<std::size_t>(at - begin_), at == end_ ? "it is cut short" : cause};
  return nullptr;
}

const char* Checker::other_value(const char* at, std::size_t depth) {
  const std::string_view rest(at, end_);
  for (const std::string_view word : {"null", "true", "false"}) {
    if (rest.size() >= word.size() && std::memcmp(at, word.data(), word.size()) == 0)
      return at + word.size();
  }
  if (rest.starts_with('{')) return container(at + 1, '}', depth + 1);
  if (rest.starts_with('[')) return container(at + 1, ']', depth + 1);
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (!rest.starts_with(word)) continue;
    verdict.has_non_finite_number = true;
    return at + word.size();
  }
  return number(rest.starts_with('-') ? at + 1 : at);
}

const char* Checker::container(const char* at, char closer, std::size_t depth) {
  if (depth > max_depth) return fail(at, "it is nested more than 1,000 deep");
  at = after_space(at);
  if (byte_at(at) == closer) return at + 1;
  while (true) {
    if (closer == '}') at = key(at);
    if (at != nullptr) at = value(at, depth);
    if (at == nullptr) return nullptr;
    at = after_space(at);
    if (byte_at(at) != ',') break;
    at = after_space(at + 1);
  }
  if (byte_at(at) == closer) return at + 1;
  return fail(at, closer == '}' ? "a ',' or '}' is missing" : "a ',' or ']' is missing");
}

// Checks a member's key and colon, and returns the start of its value.
inline const char* Checker::key(const char* at) {
  if (byte_at(at) != '"') return fail(at, "a key in double quotes is missing");
  at = string(at);
  if (at == nullptr) return nullptr;
  at = after_space(at);
  return byte_at(at) == ':' ? after_space(at + 1) : fail(at, "a ':' is missing");
}

const char* Checker::rest_of_string(const char* at) {
  while (at < end_) {
    const auto byte = static_cast<unsigned char>(*at);
    if (byte >= 0x80) {
      at = non_ascii_text(at);
      if (at == nullptr) return nullptr;
    } else if (byte == '"') {
      return at + 1;
    } else if (byte == '\\') {
      at = escape(at + 1);
      if (at == nullptr) return nullptr;
    } else if (byte >= ' ') {
      at = after_plain_text(at, end_);
    } else {
      return fail(at, "a string holds a control character that is not escaped");
    }
  }
  return fail(at, "a string is not closed");
}

// Checks that the text up to the next quote, backslash or control character is UTF-8.
inline const char* Checker::non_ascii_text(const char* at) {
  const char* const end =
      find_first(at, end_, [](auto c) { return (c == '"') | (c == '\\') | ((c & ~0x1F) == 0); });
  if (simdjson::validate_utf8(at, end - at)) return end;
  for (auto point = first_code_point({at, end}); point && !is_surrogate(point->value);
       point = first_code_point({at, end})) {
    at += point->length;
  }
  return fail(at, "the text is not UTF-8 (Latin-1, perhaps)");
}

// `at` is after the backslash.
inline const char* Checker::escape(const char* at) {
  const char letter = byte_at(at);
  if (letter == 'u') {
    ++at;
    const auto is_hex = [](char c) { return hex_digit_value(c).has_value(); };
    if (end_ - at >= 4 && std::all_of(at, at + 4, is_hex)) return at + 4;
  } else if (std::ranges::count(std::string_view(R"("\/bfnrt)"), letter) > 0) {
    return at + 1;
  }
  return fail(at, "a string holds an unknown escape");
}

// `at` points past the 'e' or 'E'.
const char* Checker::exponent(const char* at) {
  if (byte_at(at) == '+' || byte_at(at) == '-') ++at;
  const char* const end = after_digits(at, end_);
  return end > at ? end : fail(at, "a number has no digit in its exponent");
}

}  // namespace singerlake::json
