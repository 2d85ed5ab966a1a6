#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace singerlake::bzip2 {

// Collects bits, the most significant first.
class BitWriter {
 public:
  // `count` is at most 32, and `value` has no higher bits.
  [[gnu::always_inline]] void put(std::uint32_t value, unsigned count) {
    pending_ = (pending_ << count) | value;
    pending_count_ += count;
    if (pending_count_ >= 32) write_word();
  }

  // Fills the last byte with zeros.
  std::string finish() && {
    const std::size_t size = size_ + ((pending_count_ + 7) / 8);
    put(0, 32 - pending_count_);
    bytes_.resize(size);
    return std::move(bytes_);
  }

 private:
  void write_word() {
    static_assert(std::endian::native == std::endian::little);
    pending_count_ -= 32;
    const std::uint32_t word =
        __builtin_bswap32(static_cast<std::uint32_t>(pending_ >> pending_count_));
    if (size_ == bytes_.size()) bytes_.resize((2 * size_) + 256);
    std::memcpy(bytes_.data() + size_, &word, sizeof word);
    size_ += sizeof word;
  }

  std::string bytes_;
  std::size_t size_ = 0;
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
};

}  // namespace singerlake::bzip2
