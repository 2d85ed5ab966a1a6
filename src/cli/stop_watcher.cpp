#include "singerlake/cli/stop_watcher.hpp"

#include <array>
#include <cerrno>
#include <csignal>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

namespace singerlake {

StopWatcher::StopWatcher(const DescriptorSink& output, Log& log) : output_(output), log_(log) {
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGINT);
  sigaddset(&stopping, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  signals_ = Descriptor(::signalfd(-1, &stopping, SFD_CLOEXEC));
  quit_ = Descriptor(::eventfd(0, EFD_CLOEXEC));
  if (!signals_ || !quit_) throw system_failure("cannot watch for signals", errno);
  thread_ = std::thread([this] { watch(); });
}

StopWatcher::~StopWatcher() {
  ::eventfd_write(quit_.get(), 1);
  thread_.join();
}

void StopWatcher::watch() {
  // With no event asked for, stdout reports only that its reader has gone.
  std::array<pollfd, 3> watched{
      {{quit_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  auto& [quit, signals, output] = watched;
  while (quit.revents == 0) {
    if (::poll(watched.data(), watched.size(), 1000) < 0) continue;
    check_for_stall();
    signalfd_siginfo received{};
    if (signals.revents != 0 && ::read(signals.fd, &received, sizeof received) > 0) {
      const auto number = static_cast<int>(received.ssi_signo);
      if (signal_.exchange(number) != 0) ::_exit(128 + number);
      stop_.request_stop();
    }
    if (output.revents != 0) {
      output.fd = -1;
      stop_.request_stop();
    }
  }
}

void StopWatcher::check_for_stall() {
  const std::chrono::seconds stalled = output_.stalled_for();
  if (signal_ != 0 && stalled >= std::chrono::seconds(15)) {
    log_.critical(
        "stdout has stalled, so the run ends without its last STATE, and perhaps in mid-line");
    ::_exit(128 + signal_);
  }
  // No error: a target may well be busy for this long.
  const bool is_long = stalled >= std::chrono::minutes(1);
  if (is_long && !warned_of_stall_)
    log_.warn("stdout has not been read for a minute; still waiting for the target");
  warned_of_stall_ = is_long;
}

}  // namespace singerlake
