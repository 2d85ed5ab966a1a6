#include "singerlake/base/log.hpp"

#include <array>
#include <chrono>
#include <ctime>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

std::string_view name_of(LogLevel level) {
  constexpr std::array names{"debug", "info", "warning", "error", "critical"};
  return names[static_cast<std::size_t>(level)];
}

}  // namespace

void Log::warn(std::string_view message) {
  // A lake with millions of bad lines must not fill the memory.
  constexpr std::size_t most_remembered = 100'000;
  if (const std::scoped_lock lock(mutex_); given_warnings_) {
    const std::uint64_t digest = digest_of(message);
    if (given_warnings_->size() < most_remembered) given_warnings_->insert(digest);
    if (skipped_warnings_.contains(digest)) return;
  }
  write(LogLevel::warning, message);
}

void Log::skip_warnings_since_last_call() {
  const std::scoped_lock lock(mutex_);
  if (given_warnings_) skipped_warnings_ = std::move(*given_warnings_);
  given_warnings_.emplace();
}

void Log::write(LogLevel level, std::string_view message, std::string_view metric) {
  if (!shows(level)) return;
  const std::string line = options_.format == LogFormat::json
                               ? as_json(level, message, metric)
                               : fmt::format("{:%FT%TZ} {} {}", fmt::gmtime(std::time(nullptr)),
                                             to_upper(name_of(level)), printable(message));
  const std::scoped_lock lock(mutex_);
  send(fmt::format("{}{}\n{}", status_.empty() ? "" : erase_line, line, status_));
}

// Meltano needs these keys to recognize a line as a structured log entry.
std::string Log::as_json(LogLevel level, std::string_view message, std::string_view metric) const {
  const std::int64_t microseconds =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  std::string line = fmt::format(
      R"({{"level":"{0}","pid":{1},"logger_name":"{2}","ts":{3}.{4:06},"thread_name":"main",)"
      R"("app_name":"{2}","stream_name":null,"message":)",
      name_of(level), ::getpid(), program_, microseconds / 1'000'000, microseconds % 1'000'000);
  // Runners look for the word CRITICAL to find the fatal error, even in a JSON log.
  append_json_string(line, (level == LogLevel::critical ? "CRITICAL " : "") + printable(message));
  if (!metric.empty()) line += R"(,"metric_info":)" + printable(metric);
  return line + '}';
}

void Log::set_status(std::string line) {
  const std::scoped_lock lock(mutex_);
  if (line == status_) return;
  status_ = std::move(line);
  send(erase_line + status_);
}

void Log::send(const std::string& text) {
  try {
    sink_.write(text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it.
  }
}

}  // namespace singerlake
