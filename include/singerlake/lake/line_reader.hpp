#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/bytes.hpp"

namespace singerlake {

// Cuts bytes into lines, and keeps its memory from source to source. For one thread.
// It hides what editors add: byte order marks, carriage returns and blank lines.
class LineReader {
 public:
  explicit LineReader(std::size_t max_line_size) : max_line_size_(max_line_size) {}

  // `source` must outlive the reading.
  void start(ByteSource& source);

  // Empty at the end. The line is valid until the next call, and MessageParser::padding readable
  // bytes follow it. One that is too long is ErrorKind::bad_line; it is never held whole.
  std::string_view next();

  // Writes the line last returned or failed as it was, newline and all. Of one that is too long,
  // this reads the rest.
  void copy_whole_line_to(ByteSink& sink);
  // Whether that line is the last, has no newline, and is only the start of a JSON object.
  bool is_truncated() const;

  // Of the line last returned or failed, from 1.
  std::uint64_t line_number() const { return line_number_; }

 private:
  bool take_whole_line();
  void read_rest_of_long_line(ByteSink* sink);
  bool read_more();
  void check_length(std::size_t length) const;

  std::size_t max_line_size_;
  ByteSource* source_ = nullptr;
  Buffer<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::string_view whole_line_;  // Empty if it was too long to hold.
  bool is_within_long_line_ = false;
  std::size_t read_size_ = 0;
  std::uint64_t line_number_ = 0;
};

}  // namespace singerlake
