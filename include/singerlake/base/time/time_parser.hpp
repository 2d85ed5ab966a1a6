#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "singerlake/base/text.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"

namespace singerlake {

struct ParsedTime {
  Instant instant;
  // Whether the text is in the form that every target can read: upper-case RFC 3339, in UTC, with
  // no leap second.
  bool is_canonical = false;
};

// Parses an ISO 8601 calendar time in the years 1 to 9999, in extended or compact form. It may be a
// date alone, or have a fraction of any length; digits past the nanosecond are dropped. A leap
// second becomes the last nanosecond of its minute, which keeps it in order with its neighbours.
std::optional<ParsedTime> parse_time(std::string_view text, const TimeZone& default_zone);

// Gives the same results as parse_time(), but is quicker for a run of times in canonical form.
// Nearly every record has the date, hour and minute of the one before, so only the rest is read.
class TimeReader {
 public:
  // `default_zone` must outlive the reader.
  explicit TimeReader(const TimeZone& default_zone) : zone_(default_zone) {}

  std::optional<ParsedTime> read(std::string_view text) {
    Instant time;
    return read_like_last(text, time) ? ParsedTime{time, true} : read_anew(text);
  }

  // Sets `time` and returns true if the text is canonical and in the minute of the last one. This
  // runs for every record, where g++ would copy an optional through memory and stall the CPU.
  [[gnu::always_inline]] bool read_like_last(std::string_view text, Instant& time) const {
    constexpr std::size_t shortest = std::string_view("2024-03-01T10:00:00Z").size();
    if (text.size() < shortest || !minute_ ||
        std::memcmp(text.data(), minute_text_.data(), minute_text_.size()) != 0 ||
        text[16] != ':' || text[17] < '0' || text[17] > '5' || !is_digit(text[18]))
      return false;
    std::int32_t nanoseconds = 0;
    std::size_t at = 19;
    if (text[at] == '.' && text.size() > shortest && is_digit(text[at + 1])) {
      constexpr std::size_t end_of_nanoseconds = 29;
      static constexpr std::array units{1,       10,        100,        1000,       10'000,
                                        100'000, 1'000'000, 10'000'000, 100'000'000};
      const std::size_t end = std::min(text.size(), end_of_nanoseconds);
      for (++at; at < end && is_digit(text[at]); ++at)
        nanoseconds = (nanoseconds * 10) + (text[at] - '0');
      nanoseconds *= units[end_of_nanoseconds - at];
    }
    time = {*minute_ + second_in(text), nanoseconds};
    const std::string_view zone(text.data() + at, text.size() - at);
    return is_literally(zone, "Z") || is_literally(zone, "+00:00");
  }

 private:
  static int second_in(std::string_view text) { return ((text[17] - '0') * 10) + (text[18] - '0'); }
  std::optional<ParsedTime> read_anew(std::string_view text);

  const TimeZone& zone_;
  std::array<char, 16> minute_text_{};  // As in 2024-03-01T10:00.
  std::optional<std::int64_t> minute_;  // Its first second.
};

}  // namespace singerlake
