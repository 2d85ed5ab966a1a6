#include "singerlake/replay/run/run_builder.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/assert.hpp"

namespace singerlake {
namespace {

// A fresh block is not in the CPU's cache, so we ask for the part that the next lines will fill.
[[gnu::always_inline]] inline void prefetch_ahead(Buffer<char>& block, std::size_t filled,
                                                  std::size_t line_size) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t distance = 16 * cache_line;
  for (std::size_t at = 0; at < std::min(line_size, distance / 2); at += cache_line)
    __builtin_prefetch(block.data() + std::min(filled + distance + at, block.size()), 1);
}

}  // namespace

void RunBuilder::add(Instant time, const MessageHeader& header, std::uint64_t line_number,
                     std::string_view line) {
  const std::size_t size = line.size() + 1;
  if (RunImage{lines_size_ + size, entries_.size() + 1}.size() > block_.size()) make_room(size);
  if (discarded_) return;
  ASSERT(lines_size_ + size <= block_.size());
  prefetch_ahead(block_, lines_size_, size);
  std::memcpy(block_.data() + lines_size_, line.data(), line.size());
  block_.data()[lines_size_ + line.size()] = '\n';
  is_in_order_ &= entries_.empty() || entries_.back().time < time ||
                  entries_.back().position(0) < Position{time, header.stream, 0, line_number};
  Entry& entry = entries_.emplace_back();
  copy_by_members(time, entry.time);
  entry.header = &header;
  entry.line_number = line_number;
  entry.offset = static_cast<std::uint32_t>(lines_size_);
  entry.size = static_cast<std::uint32_t>(size);
  lines_size_ += size;
}

void RunBuilder::clear() {
  runs_.clear();
  entries_.clear();
  is_in_order_ = true;
  lines_size_ = 0;
  memory_.give_back(std::move(block_));  // The block may have been sized for one long line.
}

void RunBuilder::discard() {
  clear();
  discarded_ = true;
}

std::optional<Runs> RunBuilder::finish() {
  seal();
  if (discarded_) return std::nullopt;
  return std::move(runs_);
}

// A line too long for a block gets a run of its own.
void RunBuilder::make_room(std::size_t line_size) {
  seal();
  if (discarded_) return;
  const std::size_t needed = RunImage{line_size, 1}.size();
  if (needed > memory_.block_size()) {
    memory_.give_back(std::exchange(block_, Buffer<char>(needed)));
  } else if (block_.size() != memory_.block_size()) {
    block_ = memory_.take_block();
  }
}

void RunBuilder::seal() {
  if (entries_.empty()) return;
  if (!std::exchange(is_in_order_, true)) sort();
  const RunImage image{lines_size_, entries_.size()};
  std::memcpy(block_.data() + image.entries_offset(), entries_.data(),
              entries_.size() * sizeof(Entry));
  entries_.clear();
  lines_size_ = 0;

  if (auto run = memory_.try_to_keep(block_, image, when_full_ == WhenFull::discard)) {
    runs_.push_back(std::move(run));
  } else if (when_full_ == WhenFull::spill) {
    runs_.push_back(spill_.store(block_.data(), image));
  } else {
    discard();
  }
}

// Sorts the lines as well as their entries, so that consecutive lines can go out in one write.
void RunBuilder::sort() {
  const auto earlier = [](const Entry& a, const Entry& b) { return a.position(0) < b.position(0); };
  std::ranges::sort(entries_, earlier);

  Buffer<char> sorted = memory_.take_block();
  ASSERT(block_.size() == sorted.size());  // A larger block holds one line, which is in order.
  std::uint32_t offset = 0;
  for (Entry& entry : entries_) {
    std::memcpy(sorted.data() + offset, block_.data() + entry.offset, entry.size);
    entry.offset = offset;
    offset += entry.size;
  }
  memory_.give_back(std::exchange(block_, std::move(sorted)));
}

}  // namespace singerlake
