#pragma once

#include <chrono>
#include <optional>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

// A source that may fall silent, such as a pipe.
class Input : public ByteSource {
 public:
  // Whether read() would now return without waiting.
  virtual bool wait(std::chrono::milliseconds at_most) = 0;
  // Nothing if the size is unknown.
  virtual std::optional<double> fraction_read() const { return std::nullopt; }
};

class StandardInput : public Input {
 public:
  bool wait(std::chrono::milliseconds at_most) override;
  std::size_t read(std::span<char> into) override;
  std::optional<double> fraction_read() const override;
};

}  // namespace singerlake
