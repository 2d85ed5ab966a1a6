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

// A place in the output. Lines are ordered by time, then stream name, then chunk, then line number.
struct Position {
  Instant time;
  // Null sorts first, because a chunk that is not yet open may hold any stream.
  const Stream* stream = nullptr;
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

// Describes one line of a run. Entries are written to the temporary file as raw bytes, including
// the pointer. That is safe because only this process reads them back.
struct Entry {
  Instant time;  // The time to sort by, clamped to the range in the chunk's name.
  const MessageHeader* header;
  std::uint64_t line_number;
  std::uint32_t offset;  // Where the line starts among the run's lines.
  std::uint32_t size;    // The line's size, including its newline.

  Position position(std::size_t chunk_rank) const {
    return {time, header->stream, chunk_rank, line_number};
  }
};

// Whole lines, each with its newline.
struct Lines {
  std::string_view text;
  // If this is not null, the writer may give the memory pages of `text` to a pipe instead of
  // copying them. It must then set the flag, so that the owner never reuses them (see RunMemory).
  bool* is_given = nullptr;
};

// A sorted sequence of checked, final output lines, which the merge consumes from the front. A run
// waits in memory or in the temporary file, and both kinds have this one interface.
class Run {
 public:
  Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  // Returns the next entries, though not always all that remain. It is empty only at the run's end.
  std::span<const Entry> upcoming() const { return upcoming_; }
  virtual bool has_more_than_upcoming() const { return false; }
  // Makes upcoming() longer if it is running short, unless the run's share of the memory is less
  // than `least_size` bytes of lines and entries.
  virtual void look_ahead(std::size_t /*least_size*/) {}

  // Returns the address that the entries' offsets count from, or null if the run is spilled.
  const char* resident_lines() const { return resident_lines_; }
  // Returns the lines of the first `count` upcoming entries. They are valid until pop().
  virtual Lines lines(std::size_t count) = 0;
  // Fills `into` with the run's lines from `offset` on, even if they were popped. Any thread may
  // call this at any time.
  virtual void copy_lines(std::size_t offset, std::span<char> into) const {
    std::copy_n(resident_lines_ + offset, into.size(), into.data());
  }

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

  // Loads the next line into the CPU cache, because the hardware prefetcher cannot follow many runs
  // that take turns. This must be inlined, or g++ sees a function with no effect and drops the
  // call.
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

// The layout of a finished run in memory and on disk: its lines in order, then their entries. A run
// has at least one line.
struct RunImage {
  std::size_t lines_size = 0;
  std::size_t entry_count = 0;

  std::size_t entries_offset() const {
    return (lines_size + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
  }
  std::size_t size() const { return entries_offset() + (entry_count * sizeof(Entry)); }
};

}  // namespace singerlake
