#include "singerlake/base/spill_buffer.hpp"

#include <utility>

namespace singerlake {

SpillBuffer::~SpillBuffer() {
  release_spilled();
  space_.in_memory -= accounted_;
  --space_.buffer_count;
}

void SpillBuffer::write(std::string_view bytes) {
  const bool must_grow = tail_.size() + bytes.size() > tail_.capacity();
  // Even when the budget is used up, each buffer may keep a fair share of it in memory. Otherwise
  // it would write to the file line by line.
  if (must_grow && space_.in_memory + tail_.size() + bytes.size() > space_.budget &&
      tail_.size() + bytes.size() > space_.budget / (4 * space_.buffer_count)) {
    const std::string gathered = tail_ + std::string(bytes);
    spilled_.push_back({space_.file.write(gathered), gathered.size()});
    std::string().swap(tail_);
  } else {
    tail_ += bytes;
  }
  size_ += bytes.size();
  if (must_grow) account_for_tail();
}

void SpillBuffer::clear() {
  release_spilled();
  tail_.clear();
  size_ = 0;
}

void SpillBuffer::copy_to(ByteSink& sink) const {
  std::string bytes;
  for (const Spilled& part : spilled_) {
    bytes.resize(part.size);
    space_.file.read(part.extent.offset, bytes);
    sink.write(bytes);
  }
  sink.write(tail_);
}

std::size_t SpillBuffer::read(std::size_t offset, std::span<char> into) const {
  for (const Spilled& part : spilled_) {
    if (offset < part.size) {
      const std::size_t count = std::min(into.size(), part.size - offset);
      space_.file.read(part.extent.offset + offset, into.first(count));
      return count;
    }
    offset -= part.size;
  }
  return tail_.copy(into.data(), into.size(), offset);
}

std::string_view SpillBuffer::in_one_piece() {
  if (spilled_.empty()) return tail_;
  std::string whole(size_, '\0');
  char* next = whole.data();
  for (const Spilled& part : spilled_) {
    space_.file.read(part.extent.offset, {next, part.size});
    next += part.size;
  }
  tail_.copy(next, tail_.size());
  tail_ = std::move(whole);
  release_spilled();
  account_for_tail();
  return tail_;
}

void SpillBuffer::account_for_tail() {
  space_.in_memory += tail_.capacity();
  space_.in_memory -= std::exchange(accounted_, tail_.capacity());
}

void SpillBuffer::release_spilled() {
  for (const Spilled& part : spilled_) space_.file.release(part.extent);
  spilled_.clear();
}

}  // namespace singerlake
