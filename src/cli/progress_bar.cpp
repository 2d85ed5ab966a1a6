#include "singerlake/cli/progress_bar.hpp"

#include <algorithm>
#include <condition_variable>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

using Clock = std::chrono::steady_clock;

std::string rate_text(double per_second) {
  if (per_second >= 1e6) return fmt::format("{:.1f}M/s", per_second / 1e6);
  if (per_second >= 1e4) return fmt::format("{:.0f}k/s", per_second / 1e3);
  return fmt::format("{:.0f}/s", per_second);
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void show_until(const std::stop_token& stop, const Progress& progress, Log& log) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never_notified;
  auto start = Clock::now();
  while (!never_notified.wait_for(lock, stop, std::chrono::milliseconds(200),
                                  [&] { return stop.stop_requested(); })) {
    if (!progress.has_begun) start = Clock::now();
    log.set_status(progress_line(progress, Clock::now() - start, terminal_columns()));
  }
  log.set_status("");
}

}  // namespace

std::string progress_line(const Progress& progress, std::chrono::duration<double> elapsed,
                          std::size_t columns) {
  if (!progress.has_begun) {
    return fmt::format("Reading: {} of {}", progress.chunks_surveyed.load(),
                       counted(progress.chunks_to_survey, "chunk"))
        .substr(0, columns - 1);
  }
  const double fraction = std::clamp(progress.fraction_done.load(), 0.0, 1.0);
  const double seconds = std::max(elapsed.count(), 1e-3);
  constexpr std::size_t cells = 24;
  const std::string filled(static_cast<std::size_t>(fraction * cells), '=');
  return fmt::format("[{:<{}}] {:3.0f}%  {}  {}  {} left", filled, cells, fraction * 100,
                     counted(progress.records, "record"),
                     rate_text(static_cast<double>(progress.records) / seconds),
                     fraction > 0 ? clock_text(seconds * (1 - fraction) / fraction) : "?")
      .substr(0, columns - 1);
}

ProgressBar::ProgressBar(const Progress& progress, Log& log, bool is_quiet) {
  if (::isatty(STDERR_FILENO) == 0 || (!is_quiet && ::isatty(STDOUT_FILENO) != 0) ||
      !log.is_for_people() || environment_variable("TERM") == "dumb") {
    return;
  }
  thread_ = std::jthread(
      [&progress, &log](const std::stop_token& stop) { show_until(stop, progress, log); });
}

}  // namespace singerlake
