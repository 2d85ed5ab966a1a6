// libdivsufsort sorts suffixes, and bzip2 needs rotations. The two orders agree if the text is the
// least of its own rotations. They can differ only where one suffix is a prefix of another, and so
// sorts first. Its rotation then goes on with the start of the text, and the other goes on with
// some other rotation, which cannot be less.
//
// If the text is periodic, the two rotations may be equal. Their order then makes no difference,
// because they end in the same byte, and either one serves as the origin.
#include "singerlake/codec/bzip2/forward_bwt.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include <divsufsort.h>

#include "singerlake/base/assert.hpp"

namespace singerlake::bzip2 {
namespace {

// `twice` holds the text twice. If the rotations at two places agree for n bytes and then differ,
// neither the greater one nor the n after it can be the least, so this takes linear time.
std::size_t start_of_least_rotation(const std::uint8_t* twice, std::size_t size) {
  std::size_t best = 0;
  for (std::size_t other = 1; other < size;) {
    const std::uint8_t* const first = twice + best;
    const auto agreed =
        static_cast<std::size_t>(std::mismatch(first, first + size, twice + other).first - first);
    if (agreed == size) break;
    if (first[agreed] < twice[other + agreed]) {
      other += agreed + 1;
    } else {
      best = std::max(best + agreed + 1, other);
      other = best + 1;
    }
  }
  ASSERT(best < size);
  return best;
}

}  // namespace

ForwardBwt::ForwardBwt(std::size_t capacity)
    : capacity_(capacity),
      memory_(Buffer<std::int32_t>::on_huge_pages(capacity + (capacity / 2) + 1)) {}

ForwardBwt::Result ForwardBwt::transform(std::size_t size) {
  ASSERT(size > 0 && size <= capacity_);
  auto* const twice = reinterpret_cast<std::uint8_t*>(text());
  std::memcpy(twice + size, twice, size);
  const std::size_t start = start_of_least_rotation(twice, size);
  // With the second copy as well, a byte always lies before the rotation.
  const std::uint8_t* const rotation = twice + (start == 0 ? size : start);
  std::int32_t* const suffixes = memory_.data();
  if (divsufsort(rotation, suffixes, static_cast<std::int32_t>(size)) != 0) throw std::bad_alloc();

  // The column overwrites the suffixes that have been used.
  auto* const column = reinterpret_cast<std::uint8_t*>(suffixes);
  const auto start_of_block = static_cast<std::int32_t>((size - start) % size);
  Result result{{column, size}};
  for (std::uint32_t row = 0; row < size; ++row) {
    const std::int32_t suffix = suffixes[row];
    if (suffix == start_of_block) result.origin = row;
    column[row] = rotation[suffix - 1];
  }
  return result;
}

}  // namespace singerlake::bzip2
