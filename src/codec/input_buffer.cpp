#include "singerlake/codec/input_buffer.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/size.hpp"

namespace singerlake {
namespace {

// Reads start small, because many files are opened only to read their first line.
constexpr std::size_t first_read_size = 8 * kibibyte;
constexpr std::size_t full_read_size = 128 * kibibyte;

}  // namespace

void InputBuffer::start(ByteSource& source) {
  if (bytes_.size() == 0) bytes_ = Buffer<char>((2 * full_read_size) + padding);
  source_ = &source;
  begin_ = end_ = consumed_ = 0;
  read_size_ = first_read_size;
  source_ended_ = false;
}

bool InputBuffer::refill(std::size_t count) {
  if (source_ended_) return false;
  const std::string_view kept = available();
  if (const std::size_t needed = count + full_read_size + padding; needed > bytes_.size()) {
    Buffer<char> larger(2 * needed);
    std::ranges::copy(kept, larger.data());
    bytes_ = std::move(larger);
  } else {
    std::memmove(bytes_.data(), kept.data(), kept.size());
  }
  begin_ = 0;
  end_ = kept.size();

  while (end_ < count && !source_ended_) {
    const std::size_t added = source_->read({bytes_.data() + end_, read_size_});
    end_ += added;
    source_ended_ = added == 0;
    read_size_ = std::min(4 * read_size_, full_read_size);
  }
  std::memset(bytes_.data() + end_, 0, padding);
  return end_ >= count;
}

std::size_t InputBuffer::read(std::span<char> into) {
  if (begin_ == end_) return source_ended_ ? 0 : source_->read(into);
  const std::size_t count = available().copy(into.data(), into.size());
  consume(count);
  return count;
}

}  // namespace singerlake
