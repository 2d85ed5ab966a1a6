#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace date {
class time_zone;
}
#include <string_view>

namespace singerlake {

// The last line of a zone's file, such as "CET-1CEST,M3.5.0,M10.5.0/3". The file lists changes only
// up to 2037, or if it is built slim, up to the last change of law. This holds from there on, and
// date::time_zone does not read it.
class YearlyRule {
 public:
  // Nothing unless the clocks change twice a year, on days given by month and weekday.
  static std::optional<YearlyRule> parse(std::string_view text);

  // Seconds east of UTC. A wall time that is repeated or skipped takes that from before the change.
  std::int64_t offset_at(std::int64_t wall_seconds) const;

 private:
  struct Change {
    unsigned month = 0;
    unsigned week = 0;  // 5 is the last.
    unsigned weekday = 0;
    std::int64_t time = 0;

    static std::optional<Change> parse(std::string_view text);
    std::int64_t wall_seconds_in(int year) const;
  };

  std::int64_t standard_ = 0;
  std::int64_t summer_ = 0;
  Change start_;
  Change end_;
};

// The zone of times that name none. UTC unless found by name. Safe to share between threads.
class TimeZone {
 public:
  // Looks up an IANA name, such as "Europe/Berlin", in the system's database.
  static std::optional<TimeZone> find(const std::string& name);

  const std::string& name() const { return name_; }

  // A wall time that a clock change repeats or skips takes the offset from before the change.
  std::int64_t to_utc(std::int64_t wall_seconds) const;

 private:
  std::string name_ = "UTC";
  const date::time_zone* rules_ = nullptr;
  std::optional<YearlyRule> later_rule_;
};

}  // namespace singerlake
