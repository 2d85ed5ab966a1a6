#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "singerlake/replay/position.hpp"

namespace singerlake {

// Lines of one chunk that are checked, final and sorted, and that are taken from the front.
// They wait in memory or in the temporary file; the merge does not know which.
class Run {
 public:
  Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  // Some of the next entries. Empty only at the end.
  std::span<const Entry> upcoming() const { return upcoming_; }

  // The lines of the first `count` upcoming entries, valid until pop().
  virtual std::string_view lines(std::size_t count) = 0;

  void pop(std::size_t count) {
    upcoming_ = upcoming_.subspan(count);
    if (upcoming_.empty()) upcoming_ = more_entries();
  }

  std::size_t size_of_first(std::size_t count) const {
    return upcoming_[count - 1].offset + upcoming_[count - 1].size - upcoming_.front().offset;
  }

 protected:
  void begin_with(std::span<const Entry> entries) { upcoming_ = entries; }

 private:
  virtual std::span<const Entry> more_entries() = 0;

  std::span<const Entry> upcoming_;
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
