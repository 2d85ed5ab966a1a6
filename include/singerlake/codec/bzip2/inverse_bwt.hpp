#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/codec/bzip2/last_column.hpp"

namespace singerlake::bzip2 {

// Undoes the Burrows-Wheeler transform.
//
// Each row leads to the row of the byte before it, and following that chain is one cache miss
// after another. So every 512th row starts a segment of the chain, many walkers follow segments
// at once, which lets their misses overlap, and the pieces are stitched together afterwards.
class InverseBwt {
 public:
  // `origin`, the row of the unrotated text, is below column.size. The result is valid until the
  // next call.
  std::string_view invert(const LastColumn& column, std::uint32_t origin);

 private:
  static constexpr std::uint32_t segment_spacing = 512;
  static constexpr std::size_t walker_count = 40;
  // In a round, each walker fills one lane of this many bytes, from its end.
  static constexpr std::uint32_t lane_size = 256;
  // Only the round in which a walker runs out of segments leaves lanes unfilled.
  static constexpr std::size_t lanes_size =
      largest_block + ((walker_count + 1) * walker_count * lane_size);

  // What one walker wrote of one segment in one round. Piece n is the first of segment n.
  struct Piece {
    std::uint32_t begin;
    std::uint32_t end;
    std::uint32_t next;  // The piece whose text comes before this one's.
  };

  void walk(const LastColumn& column);
  void walk_round(const std::uint32_t* rows, auto team_size);
  bool finish_segment(std::size_t walker, std::uint32_t written_from);
  void start_segment(std::size_t walker, std::uint32_t write_before);
  std::string_view stitch(std::size_t size, std::uint32_t origin);

  Buffer<char> lanes_{lanes_size};
  Buffer<char> text_{largest_block};
  std::vector<Piece> pieces_;
  std::array<std::uint32_t, 256> first_row_{};  // Of each byte, in the sorted first column.

  std::uint32_t phase_ = 0;  // Segments start at rows with this remainder.
  std::uint32_t segment_count_ = 0;
  std::uint32_t next_segment_ = 0;
  std::uint32_t round_begin_ = 0;  // In lanes_.
  std::size_t walking_ = 0;
  std::array<std::uint32_t, walker_count> row_of_{};
  std::array<std::uint32_t, walker_count> piece_of_{};
};

}  // namespace singerlake::bzip2
