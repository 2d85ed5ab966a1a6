#include "singerlake/codec/bzip2/run_expander.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "singerlake/codec/bzip2/bit_reader.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace singerlake::bzip2 {
namespace {

constexpr std::size_t run_head = 4;

// Returns the offset of the first run of four equal bytes, or npos.
std::size_t find_run(std::string_view text, [[maybe_unused]] CodePath path) {
  std::size_t at = 0;
#ifdef __SSE2__
  // NOLINTBEGIN(portability-simd-intrinsics): the loop after this one serves other processors.
  const auto load = [&](std::size_t offset) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + at + offset));
  };
  for (; path == CodePath::fastest && at + 16 + run_head <= text.size(); at += 16) {
    const __m128i first = load(0);
    const __m128i starts_run =
        _mm_and_si128(_mm_and_si128(_mm_cmpeq_epi8(first, load(1)), _mm_cmpeq_epi8(first, load(2))),
                      _mm_cmpeq_epi8(first, load(3)));
    if (const auto mask = static_cast<unsigned>(_mm_movemask_epi8(starts_run))) {
      return at + std::countr_zero(mask);
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif
  for (; at + run_head <= text.size(); ++at) {
    if (std::memcmp(text.data() + at, text.data() + at + 1, run_head - 1) == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::size_t RunExpander::expand(std::span<char> into) {
  std::size_t filled = 0;
  while (filled < into.size()) {
    if (literal_.empty() && repeats_ == 0) {
      if (rest_.empty()) break;
      find_next_run();
    }
    const std::size_t copied = literal_.copy(into.data() + filled, into.size() - filled);
    literal_.remove_prefix(copied);
    filled += copied;

    const std::size_t repeated = std::min(repeats_, into.size() - filled);
    std::fill_n(into.data() + filled, repeated, repeated_);
    repeats_ -= repeated;
    filled += repeated;
  }
  return filled;
}

void RunExpander::find_next_run() {
  const std::size_t run = find_run(rest_, path_);
  if (run == std::string_view::npos) {
    literal_ = std::exchange(rest_, {});
    return;
  }
  if (run + run_head == rest_.size()) throw damaged("a run has no length");
  literal_ = rest_.substr(0, run + run_head);
  repeated_ = rest_[run];
  repeats_ = static_cast<std::uint8_t>(rest_[run + run_head]);
  rest_.remove_prefix(run + run_head + 1);
}

}  // namespace singerlake::bzip2
