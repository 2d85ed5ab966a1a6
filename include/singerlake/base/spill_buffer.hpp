#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/temp_file.hpp"

namespace singerlake {

// The memory budget and the temporary file that a group of spill buffers share. It must outlive the
// buffers. Together they hold at most 1.5 times the budget in memory.
struct SpillSpace {
  SpillSpace(std::string temp_dir, std::size_t memory_budget)
      : file(std::move(temp_dir)), budget(memory_budget) {}

  TempFile file;
  const std::size_t budget;
  std::atomic<std::size_t> in_memory = 0;
  std::atomic<std::size_t> buffer_count = 0;
};

// Collects bytes to be read later. It keeps them in memory while the budget allows, and otherwise
// in the temporary file. Only one thread at a time may use a buffer.
class SpillBuffer : public ByteSink {
 public:
  explicit SpillBuffer(SpillSpace& space) : space_(space) { ++space_.buffer_count; }
  SpillBuffer(const SpillBuffer&) = delete;
  SpillBuffer& operator=(const SpillBuffer&) = delete;
  ~SpillBuffer() override;

  void write(std::string_view bytes) override;

  void clear();
  std::size_t size() const { return size_; }
  // Writes the contents to `sink` in pieces. The bytes of one write() are never split between two
  // pieces.
  void copy_to(ByteSink& sink) const;
  // Copies bytes from `offset` on into the front of `into`. Returns their number, or 0 at the end.
  std::size_t read(std::size_t offset, std::span<char> into) const;
  // Loads all the contents into memory and returns them. The view is valid until the next write.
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
