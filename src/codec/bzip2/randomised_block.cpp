#include "singerlake/codec/bzip2/randomised_block.hpp"

#include <new>

#include <bzlib.h>

#include "singerlake/codec/bzip2/bit_reader.hpp"

namespace singerlake::bzip2 {

struct RandomisedBlock::Library : bz_stream {};

RandomisedBlock::RandomisedBlock(std::string_view bytes, std::size_t first_bit, std::size_t end_bit,
                                 std::uint32_t checksum)
    : stream_("BZh9"), library_(std::make_unique<Library>()) {
  unsigned free_bits = 0;
  const auto put = [&](std::uint64_t value, unsigned width) {
    while (width-- > 0) {
      if (free_bits == 0) stream_ += '\0';
      free_bits = (free_bits + 7) % 8;
      stream_.back() = static_cast<char>(stream_.back() | (((value >> width) & 1U) << free_bits));
    }
  };
  put(block_magic, 48);
  put(checksum, 32);
  put(1, 1);
  for (std::size_t bit = first_bit; bit < end_bit; ++bit) {
    put(static_cast<std::uint8_t>(bytes[bit / 8]) >> (7 - (bit % 8)), 1);
  }
  put(end_magic, 48);
  put(checksum, 32);

  if (BZ2_bzDecompressInit(library_.get(), 0, 0) != BZ_OK) throw std::bad_alloc();
  library_->next_in = stream_.data();
  library_->avail_in = static_cast<unsigned>(stream_.size());
}

RandomisedBlock::~RandomisedBlock() {
  BZ2_bzDecompressEnd(library_.get());
}

std::size_t RandomisedBlock::expand(std::span<char> into) {
  if (ended_) return 0;
  library_->next_out = into.data();
  library_->avail_out = static_cast<unsigned>(into.size());
  const int status = BZ2_bzDecompress(library_.get());
  ended_ = status == BZ_STREAM_END;
  if (status != BZ_OK && !ended_) throw damaged("a randomised block is invalid");
  return into.size() - library_->avail_out;
}

}  // namespace singerlake::bzip2
