#include "singerlake/base/buffer.hpp"

#include <algorithm>
#include <new>

#include <sys/mman.h>

#include "singerlake/base/size.hpp"

namespace singerlake {

void* allocate(std::size_t bytes) {
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* allocate_huge_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 * mebibyte;
  if (bytes % huge_page != 0) return allocate(bytes);
  void* memory = std::aligned_alloc(huge_page, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  ::madvise(memory, bytes, MADV_HUGEPAGE);  // Only advice: a refusal costs speed alone.
  return memory;
}

}  // namespace singerlake
