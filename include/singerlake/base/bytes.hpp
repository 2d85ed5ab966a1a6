#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace singerlake {

// Bytes that are read once, in order. Failures are thrown as Error.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills the front of `into`, which is not empty, and returns how much. 0 means the end.
  virtual std::size_t read(std::span<char> into) = 0;
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;

  // Takes all the bytes, or throws.
  virtual void write(std::string_view bytes) = 0;
};

}  // namespace singerlake
