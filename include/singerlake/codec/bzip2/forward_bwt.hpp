#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "singerlake/base/buffer.hpp"

namespace singerlake::bzip2 {

// The Burrows-Wheeler transform: sort all rotations of a block, and keep the last byte of each.
class ForwardBwt {
 public:
  struct Result {
    std::span<const std::uint8_t> last_column;  // It is valid until the next call.
    std::uint32_t origin = 0;                   // The row of the block itself.
  };

  explicit ForwardBwt(std::size_t capacity);

  // Returns where the caller puts the block.
  std::span<char> block() { return {text(), capacity_}; }
  // `size` must not be 0.
  Result transform(std::size_t size);

 private:
  char* text() { return reinterpret_cast<char*>(memory_.data() + capacity_); }

  std::size_t capacity_;
  Buffer<std::int32_t> memory_;  // The suffix array, and then room for the block twice.
};

}  // namespace singerlake::bzip2
