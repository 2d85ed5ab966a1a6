#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/file.hpp"

namespace singerlake {

// A single temporary file that is handed out in extents, which are reused once they are released.
// It is created on first use and unlinked at once, so any amount of spilled data takes one
// descriptor and leaves nothing behind. Safe to share between threads.
class TempFile {
 public:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t capacity = 0;
  };

  explicit TempFile(std::string folder) : folder_(std::move(folder)) {}

  Extent write(std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> into) const;
  void release(Extent extent);

  // Returns the size that the file has grown to.
  std::uint64_t peak_size() const;

 private:
  Extent reserve(std::size_t size);
  [[noreturn]] void fail(std::string_view action, int error_number) const;

  std::string folder_;
  mutable std::mutex mutex_;
  Descriptor file_;
  std::uint64_t end_ = 0;
  std::map<std::uint64_t, std::vector<std::uint64_t>> free_by_capacity_;
};

}  // namespace singerlake
