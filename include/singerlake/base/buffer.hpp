#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "singerlake/base/size.hpp"

namespace singerlake {

constexpr std::size_t huge_page_size = 2 * mebibyte;

// Both functions throw std::bad_alloc. allocate() uses malloc, and allocate_huge_pages() makes a
// memory mapping of its own.
void* allocate(std::size_t bytes);
void* allocate_huge_pages(std::size_t bytes);
// `mapped_size` is the size that was passed to allocate_huge_pages(), or 0 for memory that came
// from allocate().
void release(void* memory, std::size_t mapped_size);
// Takes all pages out of a mapping, so that the next write gets fresh ones. A pipe that refers to
// the old pages keeps them unchanged. Returns false if the kernel refuses, as for locked memory.
[[nodiscard]] bool discard_pages(void* memory, std::size_t mapped_size);

// An array that is not zeroed, so pages that are never used cost neither time nor memory.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : Buffer(allocate(size * sizeof(T)), size) {}
  Buffer(Buffer&& other) noexcept
      : items_(std::move(other.items_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    items_ = std::move(other.items_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~Buffer() = default;

  // Use this for a buffer of megabytes that will be written in full: each huge page costs one page
  // fault instead of 512. A buffer smaller than a huge page comes from malloc, where ASan guards
  // its ends.
  static Buffer on_huge_pages(std::size_t size) {
    if (size * sizeof(T) < huge_page_size) return Buffer(size);
    return Buffer(allocate_huge_pages(size * sizeof(T)), size, size * sizeof(T));
  }

  T* data() { return items_.get(); }
  const T* data() const { return items_.get(); }
  std::size_t size() const { return size_; }
  // Returns whether the buffer is a mapping of its own, whose pages malloc never hands out again.
  bool is_mapped() const { return items_.get_deleter().mapped_size > 0; }

 private:
  struct Free {
    void operator()(T* items) const { release(items, mapped_size); }
    std::size_t mapped_size;
  };

  Buffer(void* memory, std::size_t size, std::size_t mapped_size = 0)
      : items_(static_cast<T*>(memory), Free{mapped_size}), size_(size) {}

  std::unique_ptr<T, Free> items_{nullptr, Free{0}};
  std::size_t size_ = 0;
};

}  // namespace singerlake
