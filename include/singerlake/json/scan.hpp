// Finds the parts of JSON text without copying or converting them. The functions up to
// after_digits() take any text. The others need text that has been checked to be valid JSON.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace singerlake::json {

// Returns the first byte in [at, end) that passes `test`, or `end` if there is none. It tests 16
// bytes at once, so `test` must accept a vector as well as a signed char. That limits `test` to
// masking, comparing, and combining results with `|`.
[[gnu::always_inline]] inline const char* find_first(const char* at, const char* end, auto test) {
#ifdef __SSE2__
  using Bytes [[gnu::vector_size(16)]] = signed char;
  for (Bytes bytes{}; end - at >= 16; at += 16) {
    std::memcpy(&bytes, at, sizeof bytes);
    // NOLINTNEXTLINE(portability-simd-intrinsics): the loop after this one serves other processors.
    const auto hits = static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(test(bytes))));
    if (hits != 0) return at + std::countr_zero(hits);
  }
#endif
  while (at < end && test(static_cast<signed char>(*at)) == 0) ++at;
  return at;
}

template <char... Wanted>
[[gnu::always_inline]] inline const char* find_any(const char* at, const char* end) {
  return find_first(at, end, [](auto c) { return (0 | ... | (c == Wanted)); });
}

// Skips ASCII characters other than quotes, backslashes and control characters.
[[gnu::always_inline]] inline const char* after_plain_text(const char* at, const char* end) {
  return find_first(at, end, [](auto c) { return (c == '"') | (c == '\\') | (c < ' '); });
}

[[gnu::always_inline]] inline const char* after_digits(const char* at, const char* end) {
  return find_first(at, end, [](auto c) { return (c < '0') | (c > '9'); });
}

// Each skip function takes the start of a value and returns its end. They are inline because
// applying a selection calls them about thirty times for each record.
inline const char* skip_string(const char* at, const char* end) {
  for (++at; *(at = find_any<'"', '\\'>(at, end)) == '\\';) at += 2;
  return at + 1;
}

inline const char* skip_container(const char* at, const char* end) {
  std::size_t depth = 0;
  do {
    at = find_any<'"', '{', '}', '[', ']'>(at, end);
    if (*at == '"') {
      at = skip_string(at, end);
    } else {
      depth = *at == '{' || *at == '[' ? depth + 1 : depth - 1;
      ++at;
    }
  } while (depth > 0);
  return at;
}

inline const char* skip_value(const char* at, const char* end) {
  if (*at == '"') return skip_string(at, end);
  if (*at == '{' || *at == '[') return skip_container(at, end);
  return find_any<',', '}', ']', ' ', '\t', '\r', '\n'>(at, end);
}

constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

constexpr std::string_view skip_space(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

// Returns the value that starts at the first byte of `text`.
std::string_view first_value(std::string_view text);

// Returns the value of the four hexadecimal digits at the front of `digits`, as in a \u escape.
char32_t hex_value(std::string_view digits);

// Decodes a JSON string, given with its quotes. The result may point into `scratch`.
std::string_view unquote(std::string_view quoted, std::string& scratch);

// Returns the value of the last member of `object` with this name, or an empty view if there is
// none.
std::string_view find_member(std::string_view object, std::string_view name);

struct Part {
  std::string_view quoted_key;  // Empty in an array.
  std::string_view value;
};

// Iterates over the members of an object or the items of an array.
class Parts {
 public:
  explicit Parts(std::string_view container);

  std::optional<Part> next();

  // These do the work of next() in two steps, for an object. Between the two calls, rest() starts
  // with the member's value. next_key() returns an empty view after the last member.
  std::string_view next_key();
  std::string_view take_value();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool has_keys_;
};

}  // namespace singerlake::json
