#pragma once

#include <array>
#include <cstdint>

#include "singerlake/base/buffer.hpp"
#include "singerlake/codec/bzip2/bit_reader.hpp"
#include "singerlake/codec/bzip2/huffman.hpp"

namespace singerlake::bzip2 {

constexpr std::size_t largest_block = 900'000;

// The output of the Burrows-Wheeler transform: the last byte of each of a block's sorted rotations.
struct LastColumn {
  static constexpr std::size_t slack = 16;  // Spare rows, because SIMD writes may run past the end.

  // Each row holds `rank << 8 | byte`, where `rank` is the number of earlier rows with the same
  // byte.
  Buffer<std::uint32_t> rows{largest_block + slack};
  std::size_t size = 0;
  std::array<std::uint32_t, 256> byte_counts{};
};

// Undoes the Huffman, zero-run and move-to-front codings of one block, and throws if it has more
// than `capacity` rows. `capacity` must be at most `largest_block`.
void read_last_column(BitReader& bits, const BlockCoding& coding, std::size_t capacity,
                      CodePath path, LastColumn& column);

}  // namespace singerlake::bzip2
