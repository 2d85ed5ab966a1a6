#include "singerlake/ingest/input.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "singerlake/base/file.hpp"

namespace singerlake {

bool StandardInput::wait(std::chrono::milliseconds at_most) {
  pollfd readable{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return ::poll(&readable, 1, static_cast<int>(at_most.count())) > 0;
}

std::size_t StandardInput::read(std::span<char> into) {
  return read_some(STDIN_FILENO, into, "cannot read stdin");
}

std::optional<double> StandardInput::fraction_read() const {
  struct stat status{};
  if (::fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return static_cast<double>(::lseek(STDIN_FILENO, 0, SEEK_CUR)) /
         static_cast<double>(status.st_size + 1);
}

}  // namespace singerlake
