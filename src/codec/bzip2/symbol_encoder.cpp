// Move-to-front replaces each byte with its rank in a list of the bytes by their last use. Rank r
// becomes the symbol r + 1, and a run of rank 0 becomes its length, spelled with the symbols 0
// and 1. One more symbol ends the block. Each group of 50 symbols is then coded with the best of up
// to six Huffman tables.
#include "singerlake/codec/bzip2/symbol_encoder.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/buffer.hpp"

namespace singerlake::bzip2 {
namespace {

constexpr std::size_t symbols_in_a_group = 50;
constexpr std::size_t most_code_tables = 6;
// The format allows 20 bits. With 17, the cost of a group stays below 2^10.
constexpr unsigned longest_written_code = 17;

using Symbols = std::span<const std::uint16_t>;
using CodeLengths = std::vector<std::uint8_t>;  // By symbol.
using SymbolCounts = std::vector<std::uint32_t>;

// Writes the map of the bytes that occur, and returns them in order.
std::vector<std::uint8_t> write_used_bytes(std::span<const std::uint8_t> column, BitWriter& bits) {
  std::array<bool, 256> is_used{};
  for (const std::uint8_t byte : column) is_used[byte] = true;
  std::vector<std::uint8_t> used;
  std::array<std::uint32_t, 16> rows{};
  for (unsigned byte = 0; byte < is_used.size(); ++byte) {
    if (!is_used[byte]) continue;
    used.push_back(static_cast<std::uint8_t>(byte));
    rows[byte / 16] |= 0x8000U >> (byte % 16);
  }
  for (const std::uint32_t row : rows) bits.put(row != 0 ? 1 : 0, 1);
  for (const std::uint32_t row : rows) {
    if (row != 0) bits.put(row, 16);
  }
  return used;
}

// Moves `byte` to the front of a list that holds it, and returns the rank that it had.
[[gnu::always_inline]] inline std::size_t move_to_front(std::uint8_t* list, std::uint8_t byte) {
  std::size_t rank = 0;
  for (std::uint8_t carried = byte; (carried = std::exchange(list[rank], carried)) != byte;) ++rank;
  return rank;
}

// `out` needs room for one symbol more than the column has bytes.
Symbols to_symbols(std::span<const std::uint8_t> column, std::vector<std::uint8_t> by_last_use,
                   std::uint16_t* const out) {
  std::uint16_t* next = out;
  const std::uint8_t* const end = column.data() + column.size();
  for (const std::uint8_t* at = column.data(); at != end; ++at) {
    const std::uint8_t* const run = at;
    for (const std::uint8_t front = by_last_use.front(); at != end && *at == front;) ++at;
    // The digits are worth 1 and 2 times a power of two, and the lowest comes first.
    for (std::size_t length = at - run; length > 0; length = (length - 1) / 2)
      *next++ = (length - 1) % 2;
    if (at == end) break;
    *next++ = static_cast<std::uint16_t>(move_to_front(by_last_use.data(), *at) + 1);
  }
  *next++ = static_cast<std::uint16_t>(by_last_use.size() + 1);
  return {out, next};
}

// Huffman's algorithm with two queues: the leaves by weight, and the inner nodes as they are made.
CodeLengths unlimited_code_lengths(const SymbolCounts& weights) {
  const std::size_t leaves = weights.size();
  std::vector<std::pair<std::uint32_t, std::size_t>> nodes;  // A weight, and a leaf's symbol.
  for (const std::uint32_t weight : weights) nodes.emplace_back(weight, nodes.size());
  std::ranges::sort(nodes);
  std::vector<std::size_t> parents((2 * leaves) - 1);
  for (std::size_t leaf = 0, inner = leaves; nodes.size() < parents.size();) {
    std::uint32_t sum = 0;
    for (int child = 0; child < 2; ++child) {
      const bool takes_leaf =
          leaf < leaves && (inner == nodes.size() || nodes[leaf].first <= nodes[inner].first);
      const std::size_t lightest = takes_leaf ? leaf++ : inner++;
      sum += nodes[lightest].first;
      parents[lightest] = nodes.size();
    }
    nodes.emplace_back(sum, 0);
  }
  CodeLengths depths(nodes.size());
  CodeLengths lengths(leaves);
  for (std::size_t node = nodes.size() - 1; node-- > 0;) {
    depths[node] = static_cast<std::uint8_t>(depths[parents[node]] + 1);
    if (node < leaves) lengths[nodes[node].second] = depths[node];
  }
  return lengths;
}

// Every symbol must have a code. Halving the counts makes the tree flatter.
CodeLengths code_lengths_for(SymbolCounts counts) {
  for (std::uint32_t& count : counts) count = std::max(count, 1U);
  for (;;) {
    CodeLengths lengths = unlimited_code_lengths(counts);
    if (std::ranges::max(lengths) <= longest_written_code) return lengths;
    for (std::uint32_t& count : counts) count = (count / 2) + 1;
  }
}

// The Huffman tables of a block, and which of them each group uses.
class CodeTables {
 public:
  // Starts from a guess, and then in turn chooses each group's table and refits the tables.
  CodeTables(Symbols symbols, std::size_t alphabet)
      : symbols_(symbols),
        alphabet_(alphabet),
        selectors_((symbols.size() + symbols_in_a_group - 1) / symbols_in_a_group) {
    guess_tables();
    for (int round = 0; round < 4; ++round) refit();
  }

  void write(BitWriter& bits) const {
    write_selectors(bits);
    std::vector<std::vector<std::uint32_t>> codes;
    for (const CodeLengths& lengths : tables_) {
      write_lengths(lengths, bits);
      codes.push_back(codes_for(lengths));
    }
    for (std::size_t index = 0; index < selectors_.size(); ++index) {
      const std::uint32_t* const own_codes = codes[selectors_[index]].data();
      const std::uint8_t* const lengths = tables_[selectors_[index]].data();
      for (const std::uint16_t symbol : group(index)) bits.put(own_codes[symbol], lengths[symbol]);
    }
  }

 private:
  Symbols group(std::size_t index) const {
    const Symbols rest = symbols_.subspan(index * symbols_in_a_group);
    return rest.first(std::min(rest.size(), symbols_in_a_group));
  }

  // Each table starts out as cheap for one share of the symbols. A small block gets fewer tables,
  // because each costs about 50 bytes.
  void guess_tables() {
    const std::size_t count = std::clamp<std::size_t>(selectors_.size() / 10, 2, most_code_tables);
    SymbolCounts counts(alphabet_);
    for (const std::uint16_t symbol : symbols_) ++counts[symbol];
    std::size_t left = symbols_.size();
    for (std::size_t symbol = 0; tables_.size() < count;) {
      const std::size_t left_for_others = left - (left / (count - tables_.size()));
      CodeLengths& lengths = tables_.emplace_back(alphabet_, longest_written_code);
      for (; symbol < alphabet_ && left > left_for_others; left -= counts[symbol++])
        lengths[symbol] = 0;
    }
  }

  void refit() {
    // One sum gives a group's cost in all the tables, with ten bits for each.
    constexpr unsigned cost_bits = 10;
    static_assert(symbols_in_a_group * longest_written_code < 1U << cost_bits);
    std::vector<std::uint64_t> costs(alphabet_);
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      for (std::size_t symbol = 0; symbol < alphabet_; ++symbol)
        costs[symbol] |= std::uint64_t{tables_[table][symbol]} << (cost_bits * table);
    }
    std::vector<SymbolCounts> counts(tables_.size(), SymbolCounts(alphabet_));
    for (std::size_t index = 0; index < selectors_.size(); ++index) {
      std::uint64_t sums = 0;
      for (const std::uint16_t symbol : group(index)) sums += costs[symbol];
      std::uint64_t best = ~std::uint64_t{0};  // A cost, and then its table in three bits.
      for (std::size_t table = 0; table < tables_.size(); ++table, sums >>= cost_bits)
        best = std::min(best, ((sums % (1U << cost_bits)) << 3U) | table);
      selectors_[index] = best % 8;
      std::uint32_t* const own = counts[selectors_[index]].data();
      for (const std::uint16_t symbol : group(index)) ++own[symbol];
    }
    std::ranges::transform(counts, tables_.begin(), code_lengths_for);
  }

  // Each selector is its move-to-front rank, in unary.
  void write_selectors(BitWriter& bits) const {
    ASSERT(selectors_.size() < 1U << 15U);
    bits.put(static_cast<std::uint32_t>(tables_.size()), 3);
    bits.put(static_cast<std::uint32_t>(selectors_.size()), 15);
    std::array<std::uint8_t, most_code_tables> by_last_use{};
    std::iota(by_last_use.begin(), by_last_use.end(), 0);
    for (const std::uint8_t selector : selectors_) {
      const auto rank = static_cast<unsigned>(move_to_front(by_last_use.data(), selector));
      bits.put((2U << rank) - 2, rank + 1);
    }
  }

  // Each length is reached from the one before, by steps up (10) or down (11), and ends with a 0.
  static void write_lengths(const CodeLengths& lengths, BitWriter& bits) {
    unsigned current = lengths.front();
    bits.put(current, 5);
    for (const unsigned length : lengths) {
      for (; current < length; ++current) bits.put(0b10, 2);
      for (; current > length; --current) bits.put(0b11, 2);
      bits.put(0, 1);
    }
  }

  // Codes count upwards, by length and then by symbol.
  static std::vector<std::uint32_t> codes_for(const CodeLengths& lengths) {
    std::vector<std::uint32_t> codes(lengths.size());
    std::uint32_t next = 0;
    for (unsigned length = 1; length <= longest_written_code; ++length) {
      next <<= 1U;
      for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] == length) codes[symbol] = next++;
      }
    }
    ASSERT(next == 1U << longest_written_code);  // The code is complete.
    return codes;
  }

  Symbols symbols_;
  std::size_t alphabet_;
  std::vector<CodeLengths> tables_;
  std::vector<std::uint8_t> selectors_;
};

}  // namespace

void write_last_column(std::span<const std::uint8_t> column, BitWriter& bits) {
  ASSERT(!column.empty());
  const std::vector<std::uint8_t> used = write_used_bytes(column, bits);
  Buffer<std::uint16_t> symbols(column.size() + 1);
  CodeTables(to_symbols(column, used, symbols.data()), used.size() + 2).write(bits);
}

}  // namespace singerlake::bzip2
