#pragma once

#include <cstdint>
#include <string_view>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/bytes.hpp"

namespace singerlake {

// Splits bytes into lines, and reuses its memory from source to source. It drops what editors add:
// byte order marks, carriage returns and blank lines. Only one thread may use it.
class LineReader {
 public:
  explicit LineReader(std::size_t max_line_size) : max_line_size_(max_line_size) {}

  // `source` must outlive the reading.
  void start(ByteSource& source);

  // Returns the next line, or an empty view at the end. The line is valid until the next call, and
  // is followed by MessageParser::padding readable bytes. Throws ErrorKind::bad_line for a line
  // that is too long, without reading the rest of it into memory.
  std::string_view next();

  // These two are a quicker next() for a caller that finds the line's end by itself. unread() is
  // followed by the same padding as a line. If its first `size` bytes, which must hold no newline,
  // are a whole line of an allowed length, take() makes that the current line and returns true.
  std::string_view unread() const {
    return {bytes_.data() + begin_, is_within_long_line_ ? 0 : end_ - begin_};
  }
  bool take(std::size_t size) {
    const char* const line = bytes_.data() + begin_;
    const std::size_t newline = line[size] == '\r' ? size + 1 : size;
    if (line[newline] != '\n' || size > max_line_size_) return false;
    whole_line_ = {line, newline + 1};
    begin_ += newline + 1;
    ++line_number_;
    return true;
  }

  // Writes the original bytes of the current line, including its newline. The current line is the
  // one that was last taken, returned or thrown for. If it was too long, this reads the rest of it
  // from the source.
  void copy_whole_line_to(ByteSink& sink);
  // Returns whether the input seems to end in the middle of the current line: the line has no
  // newline, and starts a JSON object but is not valid JSON.
  bool is_truncated() const;

  // Returns the number of the current line, counting from 1.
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
