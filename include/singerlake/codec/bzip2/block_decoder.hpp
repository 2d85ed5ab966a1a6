#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/codec/bzip2/inverse_bwt.hpp"
#include "singerlake/codec/bzip2/last_column.hpp"

namespace singerlake::bzip2 {

// The costly steps of one block, and their 6 MB of scratch memory. For one thread.
class BlockDecoder {
 public:
  explicit BlockDecoder(CodePath path) : path_(path) {}

  // Reads from after the block's "randomised" flag to its end.
  void read(BitReader& bits, std::size_t capacity) {
    origin_ = bits.take(24);
    coding_.read(bits);
    read_last_column(bits, coding_, capacity, path_, column_);
    if (origin_ >= column_.size) throw damaged("a block's origin lies outside it");
  }

  // The text of the block last read, with its runs not yet expanded. Valid until the next call.
  std::string_view invert() { return inverse_.invert(column_, origin_); }

 private:
  CodePath path_;
  std::uint32_t origin_ = 0;
  BlockCoding coding_;
  LastColumn column_;
  InverseBwt inverse_;
};

}  // namespace singerlake::bzip2
