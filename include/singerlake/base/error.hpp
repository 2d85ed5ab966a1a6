#pragma once

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

namespace singerlake {

enum class ErrorKind : std::uint8_t {
  usage,          // A flag, a setting, or a file of settings is wrong.
  no_chunk,       // The lake holds no chunk of the wanted tap. This counts as wrong usage.
  bad_line,       // One line cannot be used, but the lines around it may be valid.
  damaged,        // A file cannot be decoded.
  rejected,       // Input was set aside or failed a check, and that ends the run.
  late_chunk,     // A chunk arrived behind a bookmark, and the user asked us to fail on that.
  io,             // The system refused a read or a write.
  exhausted,      // The process has run out of file descriptors. No file is to blame.
  denied,         // A store refused a read or a write for lack of permission.
  output_closed,  // Nobody reads our output any more.
  stopped,        // We were asked to stop.
};

// What is wrong with a bad line. Code tells errors apart by this, and never by their wording.
enum class LineFlaw : std::uint8_t {
  other,
  record_before_schema,
  bad_time_in_record,
  bad_key_properties,
  carriage_returns,
  invalid_json,
  missing_member,
  json_array,
  pretty_printed,
  no_type,
  too_long,
  not_an_object,
  zero_bytes,
  rename_clash,
  not_utf8,
  bad_time_extracted,
};

// Where in the user's data something was found. Line 0 means the file as a whole.
struct Place {
  std::string file;
  std::uint64_t line = 0;
};

// "orders.singer, line 3"
std::string to_string(const Place& place);

// The one exception that we throw. what() is complete: place, cause and way out.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message)
      : std::runtime_error(with_nul_escaped(message)), kind_(kind) {}

  Error(LineFlaw flaw, const std::string& message)
      : std::runtime_error(with_nul_escaped(message)), kind_(ErrorKind::bad_line), flaw_(flaw) {}

  LineFlaw flaw() const { return flaw_; }
  ErrorKind kind() const { return kind_; }
  bool is_about_content() const {
    return kind_ == ErrorKind::bad_line || kind_ == ErrorKind::damaged;
  }

  // Returns a copy whose message starts with `place`. Low layers know the cause and their callers
  // know the place, so the place is added on the way up.
  Error at(const Place& place) const;
  Error with_remedy(std::string_view remedy) const;
  std::string_view without_place() const { return what() + place_size_; }

 private:
  static std::string with_nul_escaped(std::string_view message);

  ErrorKind kind_;
  LineFlaw flaw_ = LineFlaw::other;
  std::size_t place_size_ = 0;
};

// Returns an I/O error with the system's text for `error_number`. If that number means that the
// process has hit a limit, the message says how to raise the limit. Otherwise it ends with
// `remedy`.
Error system_failure(std::string_view what_failed, int error_number, std::string_view remedy = {});

// Long-running work calls this at each point where it is safe to stop.
inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::stopped, "stopped on request");
}

}  // namespace singerlake
