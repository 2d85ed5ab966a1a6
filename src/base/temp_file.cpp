#include "singerlake/base/temp_file.hpp"

#include <bit>
#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "singerlake/base/error.hpp"

namespace singerlake {

TempFile::Extent TempFile::write(std::string_view bytes) {
  const Extent extent = reserve(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(file_.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno != EINTR) fail("write", errno);
    if (count > 0) done += count;
  }
  return extent;
}

void TempFile::read(std::uint64_t offset, std::span<char> into) const {
  for (std::size_t done = 0; done < into.size();) {
    const ssize_t count = ::pread(file_.get(), into.data() + done, into.size() - done,
                                  static_cast<off_t>(offset + done));
    if (count == 0 || (count < 0 && errno != EINTR)) fail("read", count == 0 ? EIO : errno);
    if (count > 0) done += count;
  }
}

void TempFile::release(Extent extent) {
  const std::scoped_lock lock(mutex_);
  free_by_capacity_[extent.capacity].push_back(extent.offset);
}

std::uint64_t TempFile::peak_size() const {
  const std::scoped_lock lock(mutex_);
  return end_;
}

TempFile::Extent TempFile::reserve(std::size_t size) {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    std::string path = folder_ + "/.singerlake-XXXXXX";
    file_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
    if (!file_) fail("create", errno);
    ::unlink(path.c_str());
  }
  // Round the size up to one of a few capacities, so that a released extent is likely to fit a
  // later request.
  const std::uint64_t step = std::max<std::uint64_t>(std::bit_ceil(size) / 8, 1);
  const std::uint64_t capacity = (size + step - 1) / step * step;
  auto& free = free_by_capacity_[capacity];
  if (free.empty()) return {std::exchange(end_, end_ + capacity), capacity};
  const Extent extent{free.back(), capacity};
  free.pop_back();
  return extent;
}

void TempFile::fail(std::string_view action, int error_number) const {
  const Error error =
      system_failure(fmt::format("cannot {} a temporary file in {}", action, folder_), error_number,
                     "Set temp_dir to a folder with room, or raise memory_limit");
  throw error_number == EFBIG
      ? error.with_remedy("A higher memory_limit would keep this file smaller")
      : error;
}

}  // namespace singerlake
