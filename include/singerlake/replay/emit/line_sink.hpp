#pragma once

#include <string>
#include <string_view>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/bytes.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {

struct Lines {
  std::string_view text;
  // If their pages may be given to the sink, where to note that they were.
  bool* is_given = nullptr;
};

// Gathers short writes into long ones. It is given whole lines only, so whenever the run ends,
// the output ends on a whole line.
class Output {
 public:
  explicit Output(ByteSink& sink) : sink_(sink) {}

  void write_lines(std::string_view lines) { write_lines(Lines{lines}); }
  void write_lines(Lines lines);
  void flush();

  // After a failed write the last line may be cut, so nothing more may be written.
  bool has_failed() const { return failed_; }
  std::uint64_t bytes_written() const { return bytes_written_; }

 private:
  void send(Lines lines);

  ByteSink& sink_;
  Buffer<char> buffer_{256 * kibibyte};
  std::size_t filled_ = 0;
  std::uint64_t bytes_written_ = 0;
  bool failed_ = false;
};

}  // namespace singerlake
