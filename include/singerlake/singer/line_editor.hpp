#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// What must be fixed in a stored line before every target can read it.
struct LineFaults {
  bool lower_case_type = false;
  bool unusual_time = false;  // time_extracted is there, but null or not canonical.
  bool missing_time = false;

  bool any() const { return lower_case_type || unusual_time || missing_time; }
};

// Fixes checked lines by splicing in new text, so that all other bytes stay as they are. Only one
// thread may use an editor. A result is valid until the next call.
class LineEditor {
 public:
  // Returns `line` with its faults fixed, or `line` itself if it has none.
  std::string_view normalize(std::string_view line, LineFaults faults, Instant time) {
    return faults.any() ? splice(line, faults, time) : line;
  }

 private:
  std::string_view splice(std::string_view line, LineFaults faults, Instant time);
  const std::string& quoted(Instant time);

  std::string edited_;
  Instant last_time_;  // Cached, because most records have the same time as the one before.
  std::string last_time_quoted_;
};

// Appends `object` to `out`. For each member, `replace` may append a new value and return true.
void splice_members(
    std::string& out, std::string_view object,
    const std::function<bool(std::string_view key, std::string_view value)>& replace);

// Adds a member to the end of the JSON object that `object` holds.
void append_member(std::string& object, std::string_view quoted_key, std::string_view value);

struct StatedTime {
  std::optional<Instant> time;
  LineFaults faults;
};

// Returns the time that a message states, if any, and the faults of its line. Throws
// ErrorKind::bad_line if the stated time cannot be parsed.
StatedTime stated_time(const Envelope& envelope, TimeReader& times);

}  // namespace singerlake
