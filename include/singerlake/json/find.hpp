#pragma once

#include <bit>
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

}  // namespace singerlake::json
