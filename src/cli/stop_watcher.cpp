#include "singerlake/cli/stop_watcher.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <csignal>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

// After a signal, this is how long a write may make no headway.
constexpr std::chrono::seconds stall_timeout(15);

}  // namespace

// A pipe that has any room takes PIPE_BUF bytes without blocking.
void StderrSink::write(std::string_view bytes) {
  while (!bytes.empty() && wait_for_room()) {
    const std::string_view part = bytes.substr(0, PIPE_BUF);
    sink_.write(part);
    bytes.remove_prefix(part.size());
  }
}

bool StderrSink::wait_for_room() {
  pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
  while (::poll(&writable, 1, has_dropped_ ? 0 : 1000) == 0) {
    has_dropped_ = may_drop_;
    if (has_dropped_) return false;
  }
  return true;
}

StopWatcher::StopWatcher(const DescriptorSink& output, StderrSink& errors, Log& log)
    : output_(output), errors_(errors), log_(log) {
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGINT);
  sigaddset(&stopping, SIGTERM);
  signals_ = Descriptor(::signalfd(-1, &stopping, SFD_CLOEXEC));
  wake_ = Descriptor(::eventfd(0, EFD_CLOEXEC));
  if (!signals_ || !wake_) throw system_failure("cannot watch for signals", errno);
  ::pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  try {
    signal_thread_ = std::jthread([this](const std::stop_token& quit) { watch_signals(quit); });
    report_thread_ = std::jthread([this](const std::stop_token& quit) { report_stalls(quit); });
  } catch (...) {
    ::pthread_sigmask(SIG_UNBLOCK, &stopping, nullptr);  // Nobody would read them.
    throw;
  }
}

void StopWatcher::watch_signals(const std::stop_token& quit) {
  const std::stop_callback on_quit(quit, [this] { ::eventfd_write(wake_.get(), 1); });
  // With no event asked for, stdout reports only that its reader has gone.
  std::array<pollfd, 3> watched{
      {{wake_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
  auto& [wake, signals, output] = watched;
  std::chrono::steady_clock::time_point earliest_exit;
  while (!quit.stop_requested()) {
    if (::poll(watched.data(), watched.size(), 1000) < 0) continue;
    const auto now = std::chrono::steady_clock::now();
    signalfd_siginfo received{};
    if (signals.revents != 0 && ::read(signals.fd, &received, sizeof received) > 0) {
      const auto number = static_cast<int>(received.ssi_signo);
      if (signal_.exchange(number) != 0) ::_exit(128 + number);
      errors_.stop_waiting();
      stop_.request_stop();
    }
    if (output.revents != 0) {
      output.fd = -1;
      stop_.request_stop();
    }
    if (signal_ == 0 || std::max(output_.stalled_for(), errors_.stalled_for()) < stall_timeout) {
      earliest_exit = now + std::chrono::seconds(3);  // Time for report_stalls to say why.
    } else if (now >= earliest_exit) {
      ::_exit(128 + signal_);
    }
  }
}

void StopWatcher::report_stalls(const std::stop_token& quit) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  bool was_long = false;
  while (
      !timer.wait_for(lock, quit, std::chrono::seconds(1), [&] { return quit.stop_requested(); })) {
    const std::chrono::seconds stalled = output_.stalled_for();
    if (signal_ != 0 && stalled >= stall_timeout) {
      log_.critical(
          "stdout has stalled, so the run ends without its last STATE, and perhaps in mid-line");
      ::_exit(128 + signal_);
    }
    // This is no error, since a target may well be busy for so long.
    const bool is_long = stalled >= std::chrono::minutes(1);
    if (is_long && !was_long) {
      log_.warn("stdout has not been read for a minute; still waiting for the target");
    }
    was_long = is_long;
  }
}

}  // namespace singerlake
