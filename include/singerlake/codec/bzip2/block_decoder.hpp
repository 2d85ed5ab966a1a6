// A map of the files that decode bzip2. encoder.hpp has the map of the others.
//
// A bzip2 stream is a header, a series of independent blocks, and a checksum. Blocks are not
// aligned to bytes and do not state their length. To make a block, the compressor shortens runs of
// equal bytes, applies the Burrows-Wheeler transform to up to 900,000 bytes, and codes the result
// with move-to-front, zero-run and Huffman coding. We undo those steps in reverse:
//
//   stream_decoder.cpp   reads the framing, drives the steps below, and compares checksums
//   bit_reader           supplies the bits
//   huffman              reads a block's Huffman tables, and decodes symbols
//   last_column          undoes the Huffman, zero-run and move-to-front codings in one loop
//   inverse_bwt          undoes the Burrows-Wheeler transform
//   run_expander         restores the runs of equal bytes
//   checksum             computes the CRC of the result
//
// BlockDecoder, below, joins the costly steps from huffman to inverse_bwt. speculative_decoder runs
// those steps for later blocks on idle threads. randomised_block hands an obsolete kind of block to
// libbz2.
#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/codec/bzip2/inverse_bwt.hpp"
#include "singerlake/codec/bzip2/last_column.hpp"

namespace singerlake::bzip2 {

// Runs the costly steps for one block at a time, and owns their 6 MB of scratch memory. Only one
// thread may use it.
class BlockDecoder {
 public:
  explicit BlockDecoder(CodePath path) : path_(path) {}

  // Reads a block, from just after its "randomised" flag to its end.
  void read(BitReader& bits, std::size_t capacity) {
    origin_ = bits.take(24);
    coding_.read(bits);
    read_last_column(bits, coding_, capacity, path_, column_);
    if (origin_ >= column_.size) throw damaged("a block's origin lies outside it");
  }

  // Returns the text of the last block read, with its runs not yet expanded. The view is valid
  // until the next call.
  std::string_view invert() { return inverse_.invert(column_, origin_); }

 private:
  CodePath path_;
  std::uint32_t origin_ = 0;
  BlockCoding coding_;
  LastColumn column_;
  InverseBwt inverse_;
};

}  // namespace singerlake::bzip2
