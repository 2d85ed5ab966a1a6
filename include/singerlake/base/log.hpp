#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

enum class LogLevel : std::uint8_t { debug, info, warning, error, critical };
enum class LogFormat : std::uint8_t { text, json };

struct LogOptions {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::text;
};

// Writes one line for each message. Any thread may log. A message may quote raw text from a lake,
// because the log escapes it. A failure to write the log never fails the run.
class Log {
 public:
  Log(ByteSink& sink, std::string program) : sink_(sink), program_(std::move(program)) {}

  // Call before other threads use the log.
  void configure(LogOptions options) { options_ = options; }
  bool shows(LogLevel level) const { return level >= options_.level; }
  bool is_for_people() const { return options_.format == LogFormat::text && shows(LogLevel::info); }

  void debug(std::string_view message) { write(LogLevel::debug, message); }
  void info(std::string_view message) { write(LogLevel::info, message); }
  void warn(std::string_view message);
  void critical(std::string_view message) { write(LogLevel::critical, message); }

  // For a program that repeats its work: until the next call, a warning is dropped if it was also
  // given between the last call and this one.
  void skip_warnings_since_last_call();

  // `point` is a JSON object.
  void metric(std::string_view point) {
    write(LogLevel::info, "METRIC: " + std::string(point), point);
  }

  // Shows a status line at the bottom of a terminal, below the messages. An empty `line` removes
  // it.
  void set_status(std::string line);

 private:
  void write(LogLevel level, std::string_view message, std::string_view metric = {});
  std::string as_json(LogLevel level, std::string_view message, std::string_view metric) const;
  void send(const std::string& text);

  ByteSink& sink_;
  std::string program_;
  LogOptions options_;
  std::mutex mutex_;
  std::string status_;
  // Digests of warnings. Nothing is kept until skip_warnings_since_last_call() is first called.
  std::set<std::uint64_t> skipped_warnings_;
  std::optional<std::set<std::uint64_t>> given_warnings_;
};

}  // namespace singerlake
