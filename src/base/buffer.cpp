#include "singerlake/base/buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace singerlake {

void* allocate(std::size_t bytes) {
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* allocate_huge_pages(std::size_t bytes) {
  std::size_t room = bytes + huge_page_size;
  void* const mapped =
      ::mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();

  // Keep the part of the mapping that is aligned to a huge page, and unmap the rest.
  void* aligned = mapped;
  std::align(huge_page_size, bytes, aligned, room);
  const std::size_t page = ::sysconf(_SC_PAGESIZE);
  const std::size_t kept = (bytes + page - 1) / page * page;
  if (aligned != mapped) ::munmap(mapped, bytes + huge_page_size - room);
  if (room > kept) ::munmap(static_cast<char*>(aligned) + kept, room - kept);
  // This is only advice. If the kernel refuses it, we lose nothing but speed.
  ::madvise(aligned, bytes, MADV_HUGEPAGE);
  return aligned;
}

void release(void* memory, std::size_t mapped_size) {
  if (mapped_size > 0) {
    ::munmap(memory, mapped_size);
  } else {
    std::free(memory);
  }
}

bool discard_pages(void* memory, std::size_t mapped_size) {
  return ::madvise(memory, mapped_size, MADV_DONTNEED) == 0;
}

}  // namespace singerlake
