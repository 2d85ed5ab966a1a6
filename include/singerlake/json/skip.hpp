// The innermost steps of scanning checked JSON. They are inline because selection takes some
// thirty of them for each record. Each starts on a part of the text, and returns its end.
#pragma once

#include <bit>
#include <cstddef>

#include "singerlake/json/scan.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace singerlake::json {

// The first of `Wanted` in [at, end), or `end`.
template <char... Wanted>
inline const char* find_any(const char* at, [[maybe_unused]] const char* end) {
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
  while (at < end && ((*at != Wanted) && ...)) ++at;
  return at;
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

}  // namespace singerlake::json
