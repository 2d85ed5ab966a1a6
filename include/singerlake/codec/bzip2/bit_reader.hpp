#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "singerlake/codec/decoder.hpp"
#include "singerlake/codec/input_buffer.hpp"

namespace singerlake::bzip2 {

inline Error damaged(std::string_view cause) {
  return damaged_data("bzip2", cause);
}

// Reads bits from a register, most significant first, for use in inner loops. It checks no bounds.
// Borrow it from a BitReader, which checks them when the cursor is given back.
class BitCursor {
 public:
  static constexpr unsigned bits_after_refill = 56;

  BitCursor(const char* bytes, std::size_t bit_offset) : next_(bytes + (bit_offset / 8)) {
    refill();
    skip(bit_offset % 8);
  }

  // Tops up the register to at least `bits_after_refill` bits. This is fast because it has no
  // branch, and the address of its load is known one refill ahead.
  void refill() {
    std::uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    if constexpr (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
    bits_ |= word >> count_;
    next_ += (63 - count_) / 8;
    count_ |= bits_after_refill;
  }

  std::uint32_t peek(unsigned width) const {
    return static_cast<std::uint32_t>(bits_ >> (64 - width));
  }

  void skip(unsigned width) {
    bits_ <<= width;
    count_ -= width;
  }

  std::size_t bit_offset_from(const char* bytes) const { return ((next_ - bytes) * 8) - count_; }

 private:
  const char* next_;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0;
};

// Reads bits from an InputBuffer, and throws if the input ends too early.
class BitReader {
 public:
  // The most bytes that may be read through one borrowed cursor.
  static constexpr std::size_t loan_bytes = 128;
  static_assert(loan_bytes + 16 <= InputBuffer::padding);

  BitReader() = default;
  explicit BitReader(InputBuffer& input) : input_(&input) {}

  BitCursor borrow() {
    if (!keeping_) {
      input_->consume(offset_ / 8);
      offset_ %= 8;
    }
    input_->ensure((offset_ / 8) + loan_bytes);
    return {input_->available().data(), offset_};
  }

  void give_back(const BitCursor& cursor) {
    offset_ = cursor.bit_offset_from(input_->available().data());
    if (offset_ > input_->available().size() * 8) throw truncated_data("bzip2");
    if (offset_ > largest_block_bits) throw damaged("a block is too long");
  }

  // `width` is 1 to 32.
  std::uint32_t take(unsigned width) {
    BitCursor cursor = borrow();
    const std::uint32_t value = cursor.peek(width);
    cursor.skip(width);
    give_back(cursor);
    return value;
  }

  // Both functions count bits from the start of the source. The bytes that skip_to() passes must
  // already be available in the buffer.
  std::uint64_t position() const { return (8 * input_->consumed()) + offset_; }
  void skip_to(std::uint64_t bit) {
    offset_ = bit - (8 * input_->consumed());
    if (offset_ > input_->available().size() * 8) throw truncated_data("bzip2");
  }

  // Consumes what was read, up to the next whole byte.
  void finish() { input_->consume((offset_ + 7) / 8); }

  // Between these two calls, the input stays in the buffer so that it can be read again. They
  // return the bit offsets in the buffer's available() at which the kept input starts and ends.
  std::size_t start_keeping() {
    keeping_ = true;
    return offset_;
  }
  std::size_t stop_keeping() {
    keeping_ = false;
    return offset_;
  }

 private:
  static constexpr std::size_t largest_block_bits = 32'000'000;

  InputBuffer* input_ = nullptr;
  std::size_t offset_ = 0;
  bool keeping_ = false;
};

}  // namespace singerlake::bzip2
