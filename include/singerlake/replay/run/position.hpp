#pragma once

#include <cstdint>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// A place in the output's order: time, then stream, then chunk, then line.
struct Position {
  Instant time;
  const Stream* stream = nullptr;  // Null sorts first: an unopened chunk may hold any stream.
  std::size_t chunk_rank = 0;
  std::uint64_t line_number = 0;

  friend bool operator<(const Position& a, const Position& b) {
    if (a.time != b.time) return a.time < b.time;
    if (a.stream != b.stream) {
      return b.stream != nullptr && (a.stream == nullptr || a.stream->name < b.stream->name);
    }
    if (a.chunk_rank != b.chunk_rank) return a.chunk_rank < b.chunk_rank;
    return a.line_number < b.line_number;
  }
};

// One line of a run. Entries go to the temporary file as they are, pointer and all, since only
// this process reads them back.
struct Entry {
  Instant time;  // For ordering: clamped to the range in the chunk's name.
  const Label* label;
  std::uint64_t line_number;
  std::uint32_t offset;  // Among the run's lines.
  std::uint32_t size;    // With its newline.

  Position position(std::size_t chunk_rank) const {
    return {time, label->stream, chunk_rank, line_number};
  }
};

}  // namespace singerlake
