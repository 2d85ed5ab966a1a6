#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/bytes.hpp"

namespace singerlake {

// A sliding window over compressed input, reused from file to file.
class InputBuffer {
 public:
  // This many zero bytes follow available(), so that a decoder may load words without checking
  // bounds.
  static constexpr std::size_t padding = 256;

  // `source` must outlive the reading.
  void start(ByteSource& source);

  std::string_view available() const { return {bytes_.data() + begin_, end_ - begin_}; }
  void consume(std::size_t count) {
    begin_ += count;
    consumed_ += count;
  }
  // Returns the offset in the source at which available() starts.
  std::uint64_t consumed() const { return consumed_; }

  // Makes at least `count` bytes available. Returns false if the source ends first.
  bool ensure(std::size_t count) { return end_ - begin_ >= count || refill(count); }

  // Reads bytes without decoding them, as ByteSource::read does.
  std::size_t read(std::span<char> into);

 private:
  bool refill(std::size_t count);

  ByteSource* source_ = nullptr;
  Buffer<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t consumed_ = 0;
  std::size_t read_size_ = 0;
  bool source_ended_ = false;
};

}  // namespace singerlake
