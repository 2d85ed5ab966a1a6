#include "singerlake/lake/message_reader.hpp"

#include "singerlake/base/size.hpp"
#include "singerlake/base/stop.hpp"

namespace singerlake {

MessageReader::MessageReader(std::size_t max_line_size, std::stop_token stop)
    : plain_(std::move(stop)), lines_(max_line_size) {}

void MessageReader::start(std::unique_ptr<ByteSource> file) {
  file_ = std::move(file);
  lines_.start(plain_);
  plain_.decompressor.start(*file_);
}

void MessageReader::check_rest() {
  if (!plain_.decompressor.is_compressed()) return;
  Buffer<char> discarded(64 * kibibyte);
  while (plain_.read({discarded.data(), discarded.size()}) > 0) {
  }
}

std::size_t MessageReader::StoppableSource::read(std::span<char> into) {
  throw_if_stopped(stop_);
  return decompressor.read(into);
}

}  // namespace singerlake
