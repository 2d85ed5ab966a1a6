#include "singerlake/replay/emit/line_sink.hpp"

namespace singerlake {

void Output::write_lines(Lines lines) {
  bytes_written_ += lines.text.size();
  const bool worth_own_write = lines.text.size() >= buffer_.size() / 4;
  if (worth_own_write || filled_ + lines.text.size() > buffer_.size()) flush();
  if (worth_own_write) {
    send(lines);
  } else {
    filled_ += lines.text.copy(buffer_.data() + filled_, lines.text.size());
  }
}

void Output::flush() {
  if (filled_ > 0) send({{buffer_.data(), std::exchange(filled_, 0)}});
}

void Output::send(Lines lines) {
  ASSERT(lines.text.ends_with('\n'));
  failed_ = true;
  if (lines.is_given == nullptr) {
    sink_.write(lines.text);
  } else {
    // The flag is set first, because the pipe may keep some pages even if give() throws.
    const bool was_given = std::exchange(*lines.is_given, true);
    *lines.is_given = sink_.give(lines.text) || was_given;
  }
  failed_ = false;
}

}  // namespace singerlake
