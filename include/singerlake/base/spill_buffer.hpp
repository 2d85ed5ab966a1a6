#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/temp_file.hpp"

namespace singerlake {

// What spill buffers share. It must outlive them. They hold at most 1.5 times the budget in memory.
struct SpillSpace {
  SpillSpace(std::string temp_dir, std::size_t memory_budget)
      : file(std::move(temp_dir)), budget(memory_budget) {}

  TempFile file;
  const std::size_t budget;
  std::atomic<std::size_t> in_memory = 0;
  std::atomic<std::size_t> buffer_count = 0;
};

// Bytes that are gathered now and read later: in memory while there is room, else in the
// temporary file. One thread at a time may use a spill buffer.
class SpillBuffer : public ByteSink {
 public:
  explicit SpillBuffer(SpillSpace& space) : space_(space) { ++space_.buffer_count; }
  SpillBuffer(const SpillBuffer&) = delete;
  SpillBuffer& operator=(const SpillBuffer&) = delete;
  ~SpillBuffer() override;

  void write(std::string_view bytes) override;

  void clear();
  std::size_t size() const { return size_; }
  // In pieces, but none ends within what one write() gave.
  void copy_to(ByteSink& sink) const;
  // Fills the front of `into` from `offset` on, and returns how much. 0 means the end.
  std::size_t read(std::size_t offset, std::span<char> into) const;
  // Valid until the next write.
  std::string_view in_one_piece();

 private:
  struct Spilled {
    TempFile::Extent extent;
    std::size_t size;
  };

  void account_for_tail();
  void release_spilled();

  SpillSpace& space_;
  std::vector<Spilled> spilled_;
  std::string tail_;
  std::size_t accounted_ = 0;
  std::size_t size_ = 0;
};

}  // namespace singerlake
