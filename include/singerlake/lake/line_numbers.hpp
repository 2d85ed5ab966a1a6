// Ascending line numbers as text. The text says in turn how many lines to skip and how many to
// keep, and the last stretch that is kept has no end. So "1,2,3" stands for 2, 3, 7, 8, 9 and so
// on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace singerlake {

class LineNumberWriter {
 public:
  // `number` must be above the last one.
  void add(std::uint64_t number);

  std::uint64_t count() const { return count_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::uint64_t count_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t kept_in_stretch_ = 0;
};

class LineNumberReader {
 public:
  static bool accepts(std::string_view text);

  // `text` must be accepted, and must outlive the reader.
  explicit LineNumberReader(std::string_view text = {}) : rest_(text) {}

  std::uint64_t next();

 private:
  std::uint64_t take_count(std::uint64_t at_end);

  std::string_view rest_;
  std::uint64_t last_ = 0;
  std::uint64_t left_in_stretch_ = 0;
};

}  // namespace singerlake
