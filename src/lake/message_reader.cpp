#include "singerlake/lake/message_reader.hpp"

#include "singerlake/base/error.hpp"

namespace singerlake {

void MessageReader::start(std::unique_ptr<ByteSource> file, std::stop_token stop) {
  plain_.stop = std::move(stop);
  file_ = std::move(file);
  lines_.start(plain_);
  plain_.decompressor.start(*file_, spare_);
}

void MessageReader::check_rest() {
  plain_.decompressor.check_rest(plain_.stop);
}

std::size_t MessageReader::StoppableSource::read(std::span<char> into) {
  throw_if_stopped(stop);
  return decompressor.read(into);
}

}  // namespace singerlake
