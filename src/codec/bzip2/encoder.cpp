#include "singerlake/codec/bzip2/encoder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "singerlake/base/assert.hpp"
#include "singerlake/codec/bzip2/checksum.hpp"
#include "singerlake/codec/bzip2/forward_bwt.hpp"
#include "singerlake/codec/bzip2/randomised_block.hpp"
#include "singerlake/codec/bzip2/symbol_encoder.hpp"

namespace singerlake::bzip2 {
namespace {

constexpr std::size_t shortest_run = 4;

// Returns where four equal bytes start, or the size of `text` if they never do.
std::size_t find_run(std::string_view text) {
  for (std::size_t at = 0; at + shortest_run <= text.size(); ++at) {
    std::uint32_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    if (word == std::rotl(word, 8)) return at;
  }
  return text.size();
}

// Takes as much off the front of `plain` as fits in `block`, and returns the size that it has
// there. A run of equal bytes becomes four of them and a count of the others.
std::size_t shorten_runs(std::string_view& plain, std::span<char> block) {
  constexpr std::size_t longest_run = 255;
  std::size_t size = 0;
  while (!plain.empty() && block.size() - size > shortest_run) {
    const std::size_t literals = find_run(plain.substr(0, block.size() - size - 1));
    size += plain.copy(block.data() + size, literals);
    plain.remove_prefix(literals);
    if (plain.empty() || block.size() - size <= shortest_run) break;
    const std::string_view front = plain.substr(0, longest_run);
    const std::size_t length = std::min(front.find_first_not_of(front.front()), front.size());
    ASSERT(length >= shortest_run);
    size += plain.copy(block.data() + size, shortest_run);
    block[size++] = static_cast<char>(length - shortest_run);
    plain.remove_prefix(length);
  }
  return size;
}

void put_magic(std::uint64_t magic, std::uint32_t checksum, BitWriter& bits) {
  bits.put(static_cast<std::uint32_t>(magic >> 32U), 16);
  bits.put(static_cast<std::uint32_t>(magic), 32);
  bits.put(checksum, 32);
}

}  // namespace

std::string compress(std::string_view plain, int level) {
  ASSERT(level >= 1 && level <= 9);
  BitWriter bits;
  for (const int byte : {int{'B'}, int{'Z'}, int{'h'}, '0' + level}) bits.put(byte, 8);
  // libbz2 leaves the same margin, so no decoder can have trouble with a block's size.
  ForwardBwt bwt((level * 100'000) - 19);
  std::uint32_t checksum_of_stream = 0;
  while (!plain.empty()) {
    const char* const start = plain.data();
    const auto [column, origin] = bwt.transform(shorten_runs(plain, bwt.block()));
    const std::uint32_t checksum = extend_checksum(0, {start, plain.data()}, CodePath::fastest);
    checksum_of_stream = std::rotl(checksum_of_stream, 1) ^ checksum;
    put_magic(block_magic, checksum, bits);
    bits.put(0, 1);  // The block is not randomised.
    bits.put(origin, 24);
    write_last_column(column, bits);
  }
  put_magic(end_magic, checksum_of_stream, bits);
  return std::move(bits).finish();
}

}  // namespace singerlake::bzip2
