#include "singerlake/base/file.hpp"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "singerlake/base/error.hpp"

namespace singerlake {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

FileSource::FileSource(const std::string& path)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw system_failure("cannot open the file", errno);
}

std::size_t FileSource::read(std::span<char> into) {
  return read_some(file_.get(), into, "cannot read the file");
}

std::size_t read_some(int descriptor, std::span<char> into, std::string_view what_failed) {
  while (true) {
    const ssize_t count = ::read(descriptor, into.data(), into.size());
    if (count >= 0) return count;
    if (errno != EINTR) throw system_failure(what_failed, errno);
  }
}

void DescriptorSink::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    const int cause = errno;
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (cause == EAGAIN) {  // Some runners hand us a non-blocking pipe.
      pollfd writable{.fd = descriptor_, .events = POLLOUT, .revents = 0};
      ::poll(&writable, 1, -1);
    } else if (cause == EPIPE || cause == ECONNRESET) {
      throw Error(ErrorKind::output_closed, name_ + " was closed by its reader");
    } else if (cause != EINTR) {
      throw system_failure("cannot write to " + name_, cause);
    }
  }
}

std::string read_whole_file(const std::string& path) {
  FileSource file(path);
  std::string text;
  std::array<char, 16384> piece{};
  while (const std::size_t count = file.read(piece)) text.append(piece.data(), count);
  return text;
}

}  // namespace singerlake
