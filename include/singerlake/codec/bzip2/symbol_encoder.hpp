#pragma once

#include <cstdint>
#include <span>

#include "singerlake/codec/bzip2/bit_writer.hpp"

namespace singerlake::bzip2 {

// Writes a block from just after its origin to its end: the bytes in use, the Huffman tables, and
// the coded symbols. `column` must not be empty.
void write_last_column(std::span<const std::uint8_t> column, BitWriter& bits);

}  // namespace singerlake::bzip2
