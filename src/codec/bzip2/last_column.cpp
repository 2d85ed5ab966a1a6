#include "singerlake/codec/bzip2/last_column.hpp"

#include <cstring>

#include "singerlake/base/assert.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace singerlake::bzip2 {
namespace {

using ByteOrder = std::array<std::uint8_t, 256>;

constexpr std::uint32_t one_rank = 1U << 8U;

std::uint8_t move_to_front_in(ByteOrder& order, unsigned place) {
  const std::uint8_t byte = order[place];
  std::memmove(order.data() + 1, order.data(), place);
  return order[0] = byte;
}

// The portable version of the two steps that Avx2Steps speeds up.
class PortableSteps {
 public:
  explicit PortableSteps(ByteOrder& order) : order_(order) {}

  std::uint8_t move_to_front(unsigned place) { return move_to_front_in(order_, place); }

  static void write_rows(std::uint32_t* rows, std::uint32_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i, first += one_rank) rows[i] = first;
  }

 private:
  ByteOrder& order_;
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): PortableSteps serves other processors.

// The first 32 bytes of the order live in two registers. A shuffle cannot cross from one to the
// other, so each move has a mask for each of the four ways between them.
constexpr unsigned places_in_registers = 32;
using MoveMasks = std::array<std::array<std::uint8_t, 16>, 4>;

alignas(64) constexpr auto move_masks = [] {
  constexpr std::uint8_t zero = 0x80;
  std::array<MoveMasks, places_in_registers> masks{};
  for (unsigned place = 0; place < places_in_registers; ++place) {
    for (unsigned to = 0; to < places_in_registers; ++to) {
      const unsigned from = to == 0 ? place : to - (to <= place ? 1 : 0);
      for (unsigned half = 0; half < 2; ++half) {
        masks[place][(to / 16 * 2) + half][to % 16] = from / 16 == half ? from % 16 : zero;
      }
    }
  }
  return masks;
}();

class Avx2Steps {
 public:
  explicit Avx2Steps(ByteOrder& order) : order_(order) { load_front(); }

  [[gnu::target("avx2")]] std::uint8_t move_to_front(unsigned place) {
    if (place >= places_in_registers) [[unlikely]] {
      std::memcpy(order_.data(), &low_, sizeof low_);
      std::memcpy(order_.data() + sizeof low_, &high_, sizeof high_);
      move_to_front_in(order_, place);
      load_front();
    } else {
      const auto* masks = reinterpret_cast<const __m128i*>(move_masks[place].data());
      const __m128i low =
          _mm_or_si128(_mm_shuffle_epi8(low_, masks[0]), _mm_shuffle_epi8(high_, masks[1]));
      high_ = _mm_or_si128(_mm_shuffle_epi8(low_, masks[2]), _mm_shuffle_epi8(high_, masks[3]));
      low_ = low;
    }
    return static_cast<std::uint8_t>(_mm_cvtsi128_si32(low_));
  }

  // Writes a multiple of eight rows, even if `count` is less. The next call overwrites the excess.
  [[gnu::target("avx2")]] static void write_rows(std::uint32_t* rows, std::uint32_t first,
                                                 std::size_t count) {
    const __m256i ranks = _mm256_slli_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), 8);
    __m256i values = _mm256_add_epi32(_mm256_set1_epi32(static_cast<int>(first)), ranks);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(rows), values);
    for (std::size_t done = 8; done < count; done += 8) {
      values = _mm256_add_epi32(values, _mm256_set1_epi32(8 * one_rank));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(rows + done), values);
    }
  }

 private:
  void load_front() {
    std::memcpy(&low_, order_.data(), sizeof low_);
    std::memcpy(&high_, order_.data() + sizeof low_, sizeof high_);
  }

  ByteOrder& order_;
  __m128i low_{};
  __m128i high_{};
};

// NOLINTEND(portability-simd-intrinsics)
#endif

// Symbols 0 and 1 are digits in the length of a run of the front byte. Every other symbol moves a
// byte to the front. The processor cannot predict which kind comes next, so we handle both without
// a branch, as "move the byte at position p to the front and write it n times". A digit has p = 0,
// and a move has n = 1.
template <typename Steps>
[[gnu::always_inline]] inline void read_rows(BitReader& reader, const BlockCoding& coding,
                                             std::size_t capacity, LastColumn& column) {
  static_assert(std::size_t{symbols_per_group} * longest_code <= 8 * BitReader::loan_bytes);
  static_assert(2 * longest_code <= BitCursor::bits_after_refill);

  ByteOrder order = coding.bytes_in_use;
  Steps steps(order);
  std::array<std::uint32_t, 256> next_row{};
  for (std::uint32_t byte = 0; byte < next_row.size(); ++byte) next_row[byte] = byte;
  std::uint32_t* rows = column.rows.data();
  const std::uint32_t* const rows_end = rows + capacity;
  const unsigned end_of_block = coding.end_of_block;
  unsigned digit = 0;

  for (const std::uint8_t table_index : coding.table_of_group) {
    const HuffmanTable& table = coding.tables[table_index];
    BitCursor bits = reader.borrow();
#pragma GCC unroll 2
    for (unsigned i = 0; i < symbols_per_group; ++i) {
      if (i % 2 == 0) bits.refill();
      const unsigned symbol = table.decode(bits);
      if (symbol == end_of_block) [[unlikely]] {
        reader.give_back(bits);
        column.size = rows - column.rows.data();
        for (std::size_t b = 0; b < next_row.size(); ++b) column.byte_counts[b] = next_row[b] >> 8U;
        return;
      }
      const unsigned if_run = 0U - static_cast<unsigned>(symbol < 2);
      const std::uint32_t count = ((((symbol + 1) << digit) - 1) & if_run) + 1;
      digit = (digit + 1) & if_run;
      if (count > rows_end - rows) [[unlikely]] {
        reader.give_back(bits);
        throw damaged("a block is larger than its header allows");
      }
      const std::uint8_t byte = steps.move_to_front((symbol - 1) & ~if_run);
      const std::uint32_t first = next_row[byte];
      next_row[byte] = first + (count * one_rank);
      Steps::write_rows(rows, first, count);
      rows += count;
    }
    reader.give_back(bits);
  }
  throw damaged("a block has no end");
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] void read_rows_with_avx2(BitReader& bits,
                                                                        const BlockCoding& coding,
                                                                        std::size_t capacity,
                                                                        LastColumn& column) {
  read_rows<Avx2Steps>(bits, coding, capacity, column);
}
#endif

}  // namespace

void read_last_column(BitReader& bits, const BlockCoding& coding, std::size_t capacity,
                      [[maybe_unused]] CodePath path, LastColumn& column) {
  ASSERT(capacity <= largest_block);
#ifdef __x86_64__
  if (uses_avx2(path)) {
    read_rows_with_avx2(bits, coding, capacity, column);
    return;
  }
#endif
  read_rows<PortableSteps>(bits, coding, capacity, column);
}

}  // namespace singerlake::bzip2
