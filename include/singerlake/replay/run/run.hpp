#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "singerlake/base/assert.hpp"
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
  const MessageHeader* header;
  std::uint64_t line_number;
  std::uint32_t offset;  // Among the run's lines.
  std::uint32_t size;    // With its newline.

  Position position(std::size_t chunk_rank) const {
    return {time, header->stream, chunk_rank, line_number};
  }
};

// Whole lines, each with its newline.
struct Lines {
  std::string_view text;
  // Non-null if their pages may be given to a pipe. The writer then sets it once it has done so.
  bool* is_given = nullptr;
};

// Lines that are checked, final and sorted, and that are taken from the front.
// They wait in memory or in the temporary file; the merge does not know which.
class Run {
 public:
  Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  // Some of the next entries. Empty only at the end.
  std::span<const Entry> upcoming() const { return upcoming_; }

  // What their offsets count from. Null unless the whole run is in memory.
  const char* resident_lines() const { return resident_lines_; }
  // The lines of the first `count` upcoming entries, valid until pop().
  virtual Lines lines(std::size_t count) = 0;

  void pop(std::size_t count) {
    ASSERT(count <= upcoming_.size());
    upcoming_ = upcoming_.subspan(count);
    if (upcoming_.empty()) {
      upcoming_ = more_entries();
    } else if (resident_lines_ != nullptr) {
      prefetch();
    }
  }

  std::size_t size_of_first(std::size_t count) const {
    return upcoming_[count - 1].offset + upcoming_[count - 1].size - upcoming_.front().offset;
  }

 protected:
  void begin_with(std::span<const Entry> entries, const char* resident_lines = nullptr) {
    upcoming_ = entries;
    resident_lines_ = resident_lines;
  }

 private:
  virtual std::span<const Entry> more_entries() = 0;

  // Where many runs take turns, the processor cannot follow them all by itself. Unless this is
  // inlined, g++ sees a function with no effect, and drops the call.
  [[gnu::always_inline]] void prefetch() const {
    constexpr std::size_t cache_line = 64;
    const Entry& next = upcoming_.front();
    for (std::size_t at = 0; at < std::min<std::size_t>(next.size + cache_line - 1, 1024);
         at += cache_line) {
      __builtin_prefetch(resident_lines_ + next.offset + at);
    }
    __builtin_prefetch(&upcoming_[std::min<std::size_t>(4, upcoming_.size() - 1)]);
  }

  std::span<const Entry> upcoming_;
  const char* resident_lines_ = nullptr;
};

using Runs = std::vector<std::unique_ptr<Run>>;

// A finished run's bytes: its lines in order, then their entries. Never empty.
struct RunImage {
  std::size_t lines_size = 0;
  std::size_t entry_count = 0;

  std::size_t entries_offset() const {
    return (lines_size + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
  }
  std::size_t size() const { return entries_offset() + (entry_count * sizeof(Entry)); }
};

}  // namespace singerlake
