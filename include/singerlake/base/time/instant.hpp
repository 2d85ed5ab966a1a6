#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace singerlake {

// A moment in UTC, to the nanosecond. It has two fields because 64 bits of nanoseconds end in
// the year 2262, and 9999-12-31 is a common way to write "never".
struct Instant {
  static constexpr std::int32_t last_nanosecond = 999'999'999;
  // RFC 3339 can spell the years 1 to 9999.
  static constexpr std::int64_t first_second = -62'135'596'800;
  static constexpr std::int64_t last_second = 253'402'300'799;

  std::int64_t seconds = 0;  // Since 1970.
  std::int32_t nanoseconds = 0;

  static Instant now();

  [[gnu::always_inline]] friend auto operator<=>(const Instant&, const Instant&) = default;
};

// g++ copies an Instant as 16 bytes, which stalls the CPU if its members have only just been
// stored. Code that runs for every record uses this instead.
inline void copy_by_members(const Instant& from, Instant& to) {
  to.seconds = from.seconds;
  to.nanoseconds = from.nanoseconds;
}

// A range of whole seconds that includes both ends, as in a chunk's name.
struct SecondRange {
  std::int64_t first = 0;
  std::int64_t last = 0;

  Instant earliest() const { return {first, 0}; }
  Instant latest() const { return {last, Instant::last_nanosecond}; }
  Instant clamp(Instant time) const { return std::clamp(time, earliest(), latest()); }

  SecondRange joined_with(SecondRange other) const {
    return {std::min(first, other.first), std::max(last, other.last)};
  }

  friend auto operator<=>(const SecondRange&, const SecondRange&) = default;
};

inline void extend(std::optional<SecondRange>& span, SecondRange more) {
  span = more.joined_with(span.value_or(more));
}

// The times in [start, end). A missing bound means that the window is unlimited on that side.
struct Window {
  std::optional<Instant> start;
  std::optional<Instant> end;

  bool starts_after(Instant time) const { return start && time < *start; }
  bool ends_by(Instant time) const { return end && *end <= time; }
  bool contains(Instant time) const { return !starts_after(time) && !ends_by(time); }
  bool overlaps(Instant earliest, Instant latest) const {
    return !starts_after(latest) && !ends_by(earliest);
  }
};

// Returns RFC 3339 in UTC, with a fraction of 0, 3, 6 or 9 digits: "2024-03-01T10:00:00.250Z". A
// time outside the years 1 to 9999 is clamped to them.
std::string to_string(Instant time);

// "20240301T100000Z"
std::string to_compact_string(std::int64_t seconds);

}  // namespace singerlake
