#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace date {
class time_zone;
}
#include <string_view>

namespace singerlake {

// The daylight saving rule on the last line of a zoneinfo file, such as
// "CET-1CEST,M3.5.0,M10.5.0/3". The file lists clock changes only up to 2037 or, in the "slim"
// format, up to the last change in the law. This rule covers all later times. We read it ourselves
// because date::time_zone does not.
class YearlyRule {
 public:
  // Returns nullopt unless the clocks change twice a year, on days given by month and weekday.
  static std::optional<YearlyRule> parse(std::string_view text);

  // Returns the offset in seconds east of UTC. A wall time that a clock change repeats or skips
  // takes the offset from before the change.
  std::int64_t offset_at(std::int64_t wall_seconds) const;

 private:
  struct Change {
    unsigned month = 0;
    unsigned week = 0;  // 5 means the last week of the month.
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

// The time zone for times that do not state one. A default-constructed zone is UTC. Safe to share
// between threads.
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
