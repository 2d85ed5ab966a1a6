#include "singerlake/base/file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {

Descriptor::~Descriptor() {
  close();
}

int Descriptor::close() {
  return number_ < 0 || ::close(std::exchange(number_, -1)) == 0 ? 0 : errno;
}

FileSource::FileSource(const std::string& path, int open_flags)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | open_flags)) {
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

bool DescriptorSink::send(std::string_view bytes, bool may_keep_pages) {
  bool has_kept_pages = false;
  while (!bytes.empty()) {
    waiting_since_ = Clock::now();
    // Write in parts, so that stalled_for() can tell a slow reader from one that has stalled.
    const iovec part{const_cast<char*>(bytes.data()), std::min(bytes.size(), 256 * kibibyte)};
    const bool gives = may_keep_pages && takes_pages_;
    const ssize_t count = gives ? ::vmsplice(descriptor_, &part, 1, 0)
                                : ::write(descriptor_, part.iov_base, part.iov_len);
    const int cause = errno;
    if (count <= 0 && gives) {
      // Fall back to write(). If the output itself has failed, write() will report that too.
      takes_pages_ = false;
    } else if (count >= 0) {
      has_kept_pages |= gives;
      bytes.remove_prefix(count);
    } else if (cause == EAGAIN) {  // Some runners hand us a non-blocking pipe.
      pollfd writable{.fd = descriptor_, .events = POLLOUT, .revents = 0};
      ::poll(&writable, 1, -1);
    } else if (cause != EINTR) {
      waiting_since_ = Clock::time_point::max();
      if (cause == EPIPE || cause == ECONNRESET) {
        throw Error(ErrorKind::output_closed, name_ + " was closed by its reader");
      }
      throw system_failure("cannot write to " + name_, cause);
    }
  }
  waiting_since_ = Clock::time_point::max();
  return has_kept_pages;
}

// The file system reports delayed errors whenever a descriptor is closed, so it is enough to close
// a duplicate.
void DescriptorSink::check_stored() const {
  Descriptor copy(::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0));
  if (const int cause = copy.close(); cause != 0)
    throw system_failure("cannot write to " + name_, cause);
}

std::chrono::seconds DescriptorSink::stalled_for() const {
  const auto now = Clock::now();
  return std::chrono::duration_cast<std::chrono::seconds>(now -
                                                          std::min(now, waiting_since_.load()));
}

void read_in_pieces(const std::string& path, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& take) {
  FileSource file(path, O_NONBLOCK);  // Otherwise opening a named pipe would wait for its writer.
  for (std::array<char, 16384> piece{};;) {
    pollfd readable{.fd = file.descriptor(), .events = POLLIN, .revents = 0};
    while (::poll(&readable, 1, 100) <= 0) throw_if_stopped(stop);
    const std::size_t count = file.read(piece);
    if (count == 0) return;
    take({piece.data(), count});
  }
}

std::string read_whole_file(const std::string& path, const std::stop_token& stop) {
  std::string text;
  read_in_pieces(path, stop, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace singerlake
