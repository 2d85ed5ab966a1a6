#include "singerlake/codec/bzip2/inverse_bwt.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "singerlake/base/assert.hpp"

namespace singerlake::bzip2 {
namespace {

constexpr std::uint32_t no_piece = ~0U;

}  // namespace

std::string_view InverseBwt::invert(const LastColumn& column, std::uint32_t origin) {
  ASSERT(origin < column.size && column.size <= largest_block);
  std::exclusive_scan(column.byte_counts.begin(), column.byte_counts.end(), first_row_.begin(), 0U);
  phase_ = origin % segment_spacing;
  walk(column);
  return stitch(column.size, origin);
}

void InverseBwt::walk(const LastColumn& column) {
  segment_count_ = (static_cast<std::uint32_t>(column.size) - phase_ - 1) / segment_spacing + 1;
  pieces_.resize(segment_count_);
  next_segment_ = 0;
  round_begin_ = 0;
  walking_ = std::min<std::size_t>(walker_count, segment_count_);
  for (std::uint32_t walker = 0; walker < walking_; ++walker) {
    start_segment(walker, (walker + 1) * lane_size);
  }
  // While all walkers are busy, pass their number as a constant, so that the compiler can unroll
  // the loop over them.
  while (walking_ == walker_count)
    walk_round(column.rows.data(), std::integral_constant<std::size_t, walker_count>());
  while (walking_ > 0) walk_round(column.rows.data(), walking_);
}

void InverseBwt::walk_round(const std::uint32_t* rows, const auto team_size) {
  const std::size_t walkers = team_size;
  const std::uint32_t phase = phase_;
  char* const lanes = lanes_.data();

  std::uint32_t at = round_begin_ + lane_size;  // The write position in the first walker's lane.
  for (bool all_busy = true; all_busy && at > round_begin_;) {
    char* out = lanes + --at;
#pragma GCC unroll 8
    for (std::size_t walker = 0; walker < walkers; ++walker, out += lane_size) {
      const std::uint32_t value = rows[row_of_[walker]];
      const std::uint32_t row = first_row_[value & 0xFFU] + (value >> 8U);
      __builtin_prefetch(rows + row);
      *out = static_cast<char>(value);
      row_of_[walker] = row;
      if (row % segment_spacing == phase) [[unlikely]] {
        all_busy &= finish_segment(walker, static_cast<std::uint32_t>(out - lanes));
      }
    }
  }

  // Move the walkers that still have a segment to the front, and give each a new piece for the next
  // round.
  round_begin_ += static_cast<std::uint32_t>(walkers) * lane_size;
  walking_ = 0;
  for (std::uint32_t walker = 0; walker < walkers; ++walker) {
    if (piece_of_[walker] == no_piece) continue;
    const auto following = static_cast<std::uint32_t>(pieces_.size());
    pieces_[piece_of_[walker]].begin = at + (walker * lane_size);
    pieces_[piece_of_[walker]].next = following;
    row_of_[walking_] = row_of_[walker];
    piece_of_[walking_++] = following;
    pieces_.push_back({.end = round_begin_ + (static_cast<std::uint32_t>(walking_) * lane_size)});
  }
}

// Returns whether there was another segment for the walker.
[[gnu::noinline]] bool InverseBwt::finish_segment(std::size_t walker, std::uint32_t written_from) {
  Piece& piece = pieces_[piece_of_[walker]];
  piece.begin = written_from;
  piece.next = row_of_[walker] / segment_spacing;
  if (next_segment_ == segment_count_) {
    piece_of_[walker] = no_piece;
    return false;
  }
  start_segment(walker, written_from);
  return true;
}

void InverseBwt::start_segment(std::size_t walker, std::uint32_t write_before) {
  row_of_[walker] = (next_segment_ * segment_spacing) + phase_;
  piece_of_[walker] = next_segment_;
  pieces_[next_segment_++].end = write_before;
}

std::string_view InverseBwt::stitch(std::size_t size, std::uint32_t origin) {
  char* const text = text_.data();
  std::size_t missing = size;
  const std::uint32_t first = origin / segment_spacing;
  std::uint32_t index = first;
  // The links form a permutation for any input, so this returns to `first` within `size` bytes.
  do {
    const Piece& piece = pieces_[index];
    missing -= piece.end - piece.begin;
    std::memcpy(text + missing, lanes_.data() + piece.begin, piece.end - piece.begin);
    index = piece.next;
  } while (index != first);

  // If the text is a repeated string, such as "abab", the links form several equal cycles. We have
  // followed only the origin's cycle, so repeat it to fill the rest.
  while (missing > 0) {
    const std::size_t count = std::min(missing, size - missing);
    missing -= count;
    std::memcpy(text + missing, text + size - count, count);
  }
  return {text, size};
}

}  // namespace singerlake::bzip2
