#pragma once

#include <array>
#include <cstdint>

#include "singerlake/base/buffer.hpp"
#include "singerlake/codec/bzip2/bit_reader.hpp"
#include "singerlake/codec/bzip2/huffman.hpp"

namespace singerlake::bzip2 {

constexpr std::size_t largest_block = 900'000;

// The last column of a block's sorted rotations: what the Burrows-Wheeler transform gave.
struct LastColumn {
  static constexpr std::size_t slack = 16;  // Rows are written a whole vector at a time.

  // For each row `rank << 8 | byte`, where rank counts the same byte in earlier rows.
  Buffer<std::uint32_t> rows{largest_block + slack};
  std::size_t size = 0;
  std::array<std::uint32_t, 256> byte_counts{};
};

// Undoes the Huffman, zero-run and move-to-front codings of one block of up to `capacity` rows.
void read_last_column(BitReader& bits, const BlockCoding& coding, std::size_t capacity,
                      CodePath path, LastColumn& column);

}  // namespace singerlake::bzip2
