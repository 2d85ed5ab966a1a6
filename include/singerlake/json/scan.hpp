// Finds the parts of JSON text without copying or converting them. All text given to these
// functions must already have been checked.
#pragma once

#include <optional>
#include <string>
#include <string_view>
// The innermost steps of scanning checked JSON. They are inline because selection takes some
// thirty of them for each record. Each starts on a part of the text, and returns its end.
#include <bit>
#include <cstddef>
#include <cstring>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace singerlake::json {

// The first byte in [at, end) that passes `test`, or `end`. So that 16 are tried at once, `test`
// must take a vector as well as a signed char: it may mask, compare, and join with `|`.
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

// The value at the very front of `text`.
std::string_view first_value(std::string_view text);

// The four digits of a \u escape at the front of `digits`.
char32_t hex_value(std::string_view digits);

// What a string, given with its quotes, stands for. The result may point into `scratch`.
std::string_view unquote(std::string_view quoted, std::string& scratch);

// The value of the last member of `object` with this name. Empty if there is none.
std::string_view find_member(std::string_view object, std::string_view name);

struct Part {
  std::string_view quoted_key;  // Empty in an array.
  std::string_view value;
};

// The members of an object, or the items of an array, one by one.
class Parts {
 public:
  explicit Parts(std::string_view container);

  std::optional<Part> next();

  // next() in two steps, between which rest() starts with the value. The key is empty at the end.
  std::string_view next_key();
  std::string_view take_value();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool has_keys_;
};

}  // namespace singerlake::json
