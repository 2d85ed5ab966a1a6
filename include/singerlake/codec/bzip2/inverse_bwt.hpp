// Undoes the Burrows-Wheeler transform of a bzip2 block.
//
// The transform sorts all rotations of the text, and keeps the last byte of each (the "last
// column") and the row of the unrotated text (the "origin"). Suppose that a row ends in byte b, and
// that k earlier rows do too. Then the rotation that starts one byte earlier in the text is in row
// first_row[b] + k, where first_row[b] counts the bytes less than b. Following these links from the
// origin yields the text from its last byte to its first.
//
// The links jump at random through a table of up to 3.6 MB, and each load depends on the one
// before, so a single walk waits for one cache miss after another. We overlap the misses:
// 1. Every 512th row, counted so that the origin is one of them, starts a segment of the chain. A
//    segment ends where the chain reaches the start of another.
// 2. One thread advances 40 walkers in turn, each along its own segment. Their loads are
//    independent, so the processor runs them at the same time. A walker that finishes a segment
//    takes the next unstarted one.
// 3. A segment's position in the text is not known yet, so each walker writes to a scratch lane,
//    and records each piece that it wrote and which piece continues it.
// 4. stitch() follows the pieces from the origin, and copies them into place.
//
// The links form a permutation of the rows even if the block is damaged, so every walk ends and no
// row is visited twice. Damage shows later, in the checksum. The cost over a single walk is one
// more copy of the text, and about 1.3 MB for the lanes.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/codec/bzip2/last_column.hpp"

namespace singerlake::bzip2 {

class InverseBwt {
 public:
  // `origin` must be less than column.size. The result is valid until the next call.
  std::string_view invert(const LastColumn& column, std::uint32_t origin);

 private:
  static constexpr std::uint32_t segment_spacing = 512;
  static constexpr std::size_t walker_count = 40;
  // The walkers work in rounds. In each round, each walker fills one lane of this many bytes, from
  // the end backwards.
  static constexpr std::uint32_t lane_size = 256;
  // A round leaves its lanes partly empty only if a walker finds no more segments, which happens
  // once for each walker. That bounds the wasted space.
  static constexpr std::size_t lanes_size =
      largest_block + ((walker_count + 1) * walker_count * lane_size);

  // The range of `lanes_` that one walker wrote for one segment in one round. Piece n is the first
  // piece of segment n.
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
  // For each byte value, the first row that starts with it.
  std::array<std::uint32_t, 256> first_row_{};

  std::uint32_t phase_ = 0;  // Segments start at the rows where row % segment_spacing == phase_.
  std::uint32_t segment_count_ = 0;
  std::uint32_t next_segment_ = 0;
  std::uint32_t round_begin_ = 0;  // The offset in `lanes_` of the current round's first lane.
  std::size_t walking_ = 0;
  std::array<std::uint32_t, walker_count> row_of_{};
  std::array<std::uint32_t, walker_count> piece_of_{};
};

}  // namespace singerlake::bzip2
