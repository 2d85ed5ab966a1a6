#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "singerlake/codec/bzip2/bit_reader.hpp"

namespace singerlake::bzip2 {

constexpr unsigned longest_code = 20;
constexpr std::size_t largest_alphabet = 258;
constexpr unsigned symbols_per_group = 50;

class HuffmanTable {
 public:
  // `lengths` has one code length, 1 to longest_code, for each symbol.
  void build(std::span<const std::uint8_t> lengths);

  // The cursor must hold at least `longest_code` bits.
  unsigned decode(BitCursor& bits) const {
    Code code = short_codes_[bits.peek(short_code_bits)];
    if (code.length == 0) [[unlikely]] {
      code = find_long_code(bits.peek(longest_code));
    }
    bits.skip(code.length);
    return code.symbol;
  }

 private:
  static constexpr unsigned short_code_bits = 11;

  struct Code {
    std::uint16_t length;
    std::uint16_t symbol;
  };

  Code find_long_code(std::uint32_t bits) const;

  std::array<Code, 1U << short_code_bits> short_codes_{};
  // These two are indexed by code length. They give the end of the range of codes of that length,
  // left-aligned to `longest_code` bits, and the index in `symbols_` of the first such code.
  std::array<std::uint32_t, longest_code + 1> code_end_{};
  std::array<std::uint16_t, longest_code + 2> first_symbol_{};
  std::array<std::uint16_t, largest_alphabet> symbols_{};  // In the order of their codes.
};

// The part of a block's header that says how its symbols are coded.
struct BlockCoding {
  void read(BitReader& bits);

  // In ascending order, which is the initial move-to-front order.
  std::array<std::uint8_t, 256> bytes_in_use{};
  unsigned end_of_block = 0;  // The last symbol of the alphabet.
  std::vector<std::uint8_t> table_of_group;
  std::array<HuffmanTable, 6> tables;
};

}  // namespace singerlake::bzip2
