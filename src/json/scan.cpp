#include "singerlake/json/scan.hpp"

#include <bit>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace singerlake::json {
namespace {

// The first of `Wanted` in [at, end). Checked text is known to hold one.
template <char... Wanted>
const char* find_any(const char* at, [[maybe_unused]] const char* end) {
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics): the loop after this one serves other processors.
  for (; end - at >= 16; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    const __m128i hits = (_mm_cmpeq_epi8(bytes, _mm_set1_epi8(Wanted)) | ...);
    if (const auto mask = static_cast<unsigned>(_mm_movemask_epi8(hits))) {
      return at + std::countr_zero(mask);
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  while (((*at != Wanted) && ...)) ++at;
  return at;
}

const char* skip_string(const char* at, const char* end) {
  for (++at; *(at = find_any<'"', '\\'>(at, end)) == '\\';) at += 2;
  return at + 1;
}

const char* skip_container(const char* at, const char* end) {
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

char32_t hex_value(std::string_view digits) {
  char32_t value = 0;
  for (const char c : digits.substr(0, 4)) value = (value * 16) + hex_digit_value(c).value_or(0);
  return value;
}

// `text` starts after a backslash, and is moved past the escape.
char32_t take_escape(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  if (letter != 'u') {
    const std::size_t control = std::string_view("bfnrt").find(letter);
    return control == std::string_view::npos ? letter : "\b\f\n\r\t"[control];
  }
  const char32_t high = hex_value(text);
  text.remove_prefix(4);
  const char32_t low = text.starts_with("\\u") ? hex_value(text.substr(2)) : 0;
  if ((high & 0xFC00U) != 0xD800 || (low & 0xFC00U) != 0xDC00) return high;
  text.remove_prefix(6);
  return 0x10000 + ((high & 0x3FFU) << 10U) + (low & 0x3FFU);
}

}  // namespace

std::string_view first_value(std::string_view text) {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  if (*begin == '"') return {begin, skip_string(begin, end)};
  if (*begin == '{' || *begin == '[') return {begin, skip_container(begin, end)};
  const char* at = begin;
  while (at < end && *at != ',' && *at != '}' && *at != ']' && !is_space(*at)) ++at;
  return {begin, at};
}

std::string_view unquote(std::string_view quoted, std::string& scratch) {
  std::string_view text = quoted.substr(1, quoted.size() - 2);
  std::size_t escape = text.find('\\');
  if (escape == std::string_view::npos) return text;
  scratch.clear();
  for (; escape != std::string_view::npos; escape = text.find('\\')) {
    scratch += text.substr(0, escape);
    text.remove_prefix(escape + 1);
    append_code_point(scratch, take_escape(text));
  }
  return scratch += text;
}

Parts::Parts(std::string_view container)
    : rest_(skip_space(container)), has_keys_(rest_.starts_with('{')) {}

// rest_ starts at the opening bracket, or just after a part.
std::optional<Part> Parts::next() {
  const auto take_value_after_mark = [this] {
    rest_ = skip_space(skip_space(rest_).substr(1));
    const std::string_view value = first_value(rest_);
    rest_.remove_prefix(value.size());
    return value;
  };
  rest_ = skip_space(rest_);
  if (rest_.front() == '}' || rest_.front() == ']') return std::nullopt;
  const std::string_view first = take_value_after_mark();
  if (first.empty()) return std::nullopt;
  return has_keys_ ? Part{first, take_value_after_mark()} : Part{{}, first};
}

}  // namespace singerlake::json
