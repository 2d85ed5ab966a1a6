#include "singerlake/replay/output.hpp"

namespace singerlake {

void Output::write_lines(std::string_view lines) {
  bytes_written_ += lines.size();
  const bool worth_own_write = lines.size() >= buffer_.size() / 4;
  if (worth_own_write || filled_ + lines.size() > buffer_.size()) flush();
  if (worth_own_write) {
    send(lines);
  } else {
    filled_ += lines.copy(buffer_.data() + filled_, lines.size());
  }
}

void Output::flush() {
  if (filled_ > 0) send({buffer_.data(), std::exchange(filled_, 0)});
}

void Output::send(std::string_view bytes) {
  failed_ = true;
  sink_.write(bytes);
  failed_ = false;
}

}  // namespace singerlake
