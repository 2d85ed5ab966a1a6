#pragma once

#include <cstddef>
#include <functional>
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
  // The same, but the sink may keep the very pages, and returns whether it did. If so, they may
  // only be unmapped: a change could reach whoever reads them, however much later.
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
