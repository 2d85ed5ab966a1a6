#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "singerlake/base/time/yearly_rule.hpp"

namespace date {
class time_zone;
}

namespace singerlake {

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
