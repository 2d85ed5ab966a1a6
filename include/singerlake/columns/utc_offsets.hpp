#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "singerlake/columns/python_time.hpp"

namespace singerlake {

// A time zone, as the list of its changes. All values are microseconds, and times count from 1970.
// With no changes it is UTC.
class UtcOffsets {
 public:
  struct Change {
    std::int64_t time;
    std::int64_t offset;  // East of UTC, from that time on.
  };

  // The changes must cover the years 1800 to 2499. No zone has an earlier one, and later ones
  // repeat every 400 years, as the calendar does.
  static constexpr std::int64_t first_time = -62'091 * microseconds_a_day;
  static constexpr std::int64_t end_time = 193'579 * microseconds_a_day;

  UtcOffsets() = default;
  explicit UtcOffsets(std::vector<Change> changes) : changes_(std::move(changes)) {}

  std::int64_t offset_at(std::int64_t time) const {
    constexpr std::int64_t cycle = 146'097 * microseconds_a_day;
    if (changes_.empty()) return 0;
    if (time >= end_time) time = end_time - cycle + ((time - end_time) % cycle);
    const auto next =
        std::ranges::upper_bound(changes_.begin() + 1, changes_.end(), time, {}, &Change::time);
    return (next - 1)->offset;
  }

  // As in PostgreSQL, a wall time that occurs twice means the later one, and one that is skipped
  // takes the offset from before the change.
  std::int64_t to_utc(std::int64_t wall_time) const {
    const std::int64_t after = offset_at(wall_time + microseconds_a_day);
    return wall_time - (offset_at(wall_time - after) == after
                            ? after
                            : offset_at(wall_time - microseconds_a_day));
  }

 private:
  std::vector<Change> changes_;
};

}  // namespace singerlake
