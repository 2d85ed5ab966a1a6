#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

namespace singerlake {

// A source of bytes that are read once, in order. Failures are thrown as Error.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Reads into the front of `into`, which must not be empty. Returns the number of bytes read, or 0
  // at the end.
  virtual std::size_t read(std::span<char> into) = 0;
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;

  // Writes all the bytes, or throws.
  virtual void write(std::string_view bytes) = 0;
  // Like write(), but the sink may keep a reference to the memory pages instead of copying them.
  // Returns whether it did. If so, the caller may only unmap or discard those pages, because any
  // later change to them could reach the reader.
  virtual bool give(std::string_view bytes) {
    write(bytes);
    return false;
  }
};

class CallingSink : public ByteSink {
 public:
  explicit CallingSink(std::function<void(std::string_view)> take) : take_(std::move(take)) {}
  void write(std::string_view bytes) override { take_(bytes); }

 private:
  std::function<void(std::string_view)> take_;
};

}  // namespace singerlake
