#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace singerlake::bzip2 {

// The 48-bit markers that start a block and that end a stream.
constexpr std::uint64_t block_magic = 0x314159265359;
constexpr std::uint64_t end_magic = 0x177245385090;

// Before version 0.9.5, bzip2 scrambled blocks that were slow to sort. We leave those to libbz2,
// by wrapping the block's bits in a stream of their own.
class RandomisedBlock {
 public:
  // The block's bits after its "randomised" flag are [first_bit, end_bit) of `bytes`.
  RandomisedBlock(std::string_view bytes, std::size_t first_bit, std::size_t end_bit,
                  std::uint32_t checksum);
  RandomisedBlock(const RandomisedBlock&) = delete;
  RandomisedBlock& operator=(const RandomisedBlock&) = delete;
  ~RandomisedBlock();

  // Decodes into the front of `into`. Returns the number of bytes, or 0 at the end.
  std::size_t expand(std::span<char> into);

 private:
  struct Library;

  std::string stream_;
  std::unique_ptr<Library> library_;
  bool ended_ = false;
};

}  // namespace singerlake::bzip2
