#include "singerlake/codec/bzip2/huffman.hpp"

#include <algorithm>
#include <numeric>

#include "singerlake/base/assert.hpp"

namespace singerlake::bzip2 {
namespace {

unsigned read_bytes_in_use(BitReader& bits, std::array<std::uint8_t, 256>& bytes) {
  unsigned count = 0;
  const std::uint32_t rows = bits.take(16);
  for (unsigned row = 0; row < 16; ++row) {
    const std::uint32_t columns = (rows & (0x8000U >> row)) != 0 ? bits.take(16) : 0;
    for (unsigned column = 0; column < 16; ++column) {
      if ((columns & (0x8000U >> column)) == 0) continue;
      bytes[count++] = static_cast<std::uint8_t>((row * 16) + column);
    }
  }
  if (count == 0) throw damaged("a block uses no bytes");
  return count;
}

// A selector says which Huffman table a group of 50 symbols uses. It is coded in unary, as a
// position in a move-to-front list of the tables.
void read_selectors(BitReader& bits, unsigned table_count, std::vector<std::uint8_t>& selectors) {
  selectors.resize(bits.take(15));
  // The list has four bits for each table, with its front in the lowest bits.
  std::uint32_t recent = 0x543210;
  for (std::size_t done = 0; done < selectors.size();) {
    BitCursor cursor = bits.borrow();
    bool valid = true;
    for (const std::size_t end = std::min(done + 128, selectors.size()); done < end; ++done) {
      cursor.refill();
      const auto place =
          static_cast<unsigned>(std::countl_one(static_cast<std::uint8_t>(cursor.peek(6) << 2U)));
      cursor.skip(place + 1);
      valid &= place < table_count;
      const std::uint32_t table = (recent >> (4 * place)) & 15U;
      const std::uint32_t moved = (16U << (4 * place)) - 1;
      recent = (recent & ~moved) | ((recent << 4U) & moved) | table;
      selectors[done] = static_cast<std::uint8_t>(table);
    }
    bits.give_back(cursor);
    if (!valid) throw damaged("a group names a missing Huffman table");
  }
}

// Each length is coded as changes to the previous one: the bits 10 add one, 11 subtract one, and 0
// ends the length.
void read_code_lengths(BitReader& bits, std::span<std::uint8_t> lengths) {
  unsigned length = bits.take(5);
  for (std::size_t done = 0; done < lengths.size();) {
    BitCursor cursor = bits.borrow();
    for (int step = 0; step < 256 && done < lengths.size(); ++step) {
      if (length < 1 || length > longest_code) throw damaged("a Huffman code has no valid length");
      cursor.refill();
      const std::uint32_t code = cursor.peek(2);
      if (code < 2) {
        lengths[done++] = static_cast<std::uint8_t>(length);
        cursor.skip(1);
      } else {
        length = code == 2 ? length + 1 : length - 1;
        cursor.skip(2);
      }
    }
    bits.give_back(cursor);
  }
}

}  // namespace

void HuffmanTable::build(std::span<const std::uint8_t> lengths) {
  ASSERT(lengths.size() <= largest_alphabet);
  first_symbol_.fill(0);
  for (const std::uint8_t length : lengths) ++first_symbol_[length + 1];
  std::partial_sum(first_symbol_.begin(), first_symbol_.end(), first_symbol_.begin());
  auto next_place = first_symbol_;
  for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    symbols_[next_place[lengths[symbol]]++] = static_cast<std::uint16_t>(symbol);
  }

  // Like libbz2, this accepts lengths that leave the code space unfilled or overfill it.
  std::size_t filled = 0;
  for (unsigned length = 1; length <= longest_code; ++length) {
    const unsigned count = first_symbol_[length + 1] - first_symbol_[length];
    code_end_[length] = code_end_[length - 1] + (count << (longest_code - length));
    if (length > short_code_bits) continue;
    for (unsigned i = 0; i < count && filled < short_codes_.size(); ++i) {
      const std::size_t slots = std::size_t{1} << (short_code_bits - length);
      const Code code{static_cast<std::uint16_t>(length), symbols_[first_symbol_[length] + i]};
      std::fill_n(short_codes_.data() + filled, slots, code);
      filled += slots;
    }
  }
  std::fill_n(short_codes_.data() + filled, short_codes_.size() - filled, Code{0, 0});
}

HuffmanTable::Code HuffmanTable::find_long_code(std::uint32_t bits) const {
  for (unsigned length = short_code_bits + 1; length <= longest_code; ++length) {
    if (bits >= code_end_[length]) continue;
    const unsigned place = (bits - code_end_[length - 1]) >> (longest_code - length);
    return {static_cast<std::uint16_t>(length), symbols_[first_symbol_[length] + place]};
  }
  throw damaged("a block holds an unknown Huffman code");
}

void BlockCoding::read(BitReader& bits) {
  end_of_block = read_bytes_in_use(bits, bytes_in_use) + 1;
  const unsigned table_count = bits.take(3);
  if (table_count < 2 || table_count > tables.size()) {
    throw damaged("a block has an invalid number of Huffman tables");
  }
  read_selectors(bits, table_count, table_of_group);

  std::array<std::uint8_t, largest_alphabet> storage{};
  const std::span lengths(storage.data(), end_of_block + 1);
  for (unsigned table = 0; table < table_count; ++table) {
    read_code_lengths(bits, lengths);
    tables[table].build(lengths);
  }
}

}  // namespace singerlake::bzip2
