// Compresses bzip2 faster than libbz2, whose time goes to its sort. A block takes these steps:
//
//   encoder.cpp         shortens runs of equal bytes, and writes the framing and the checksums
//   forward_bwt         applies the Burrows-Wheeler transform, with libdivsufsort
//   symbol_encoder      applies the move-to-front, zero-run and Huffman codings
#pragma once

#include <string>
#include <string_view>

namespace singerlake::bzip2 {

// Returns one complete stream. `level`, from 1 to 9, is the size of a block in 100,000 bytes.
std::string compress(std::string_view plain, int level);

}  // namespace singerlake::bzip2
