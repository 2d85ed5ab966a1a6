#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/base/log.hpp"

namespace singerlake {

// Problems in a lake that deserve a warning, but do not stop the run.
enum class Notice : std::uint8_t {
  time_from_neighbour,
  time_from_name,
  time_from_modification,
  outside_named_range,
  non_finite_number,
  sanitized,
  unknown_type,
  property_held_back,
  property_without_column,
  misshapen_for_mask,
  empty_file,
};

// Counts notices by kind, so that a million of one kind become one warning that names the first.
class Notices {
 public:
  void add(Notice notice, const std::string& file, std::uint64_t line,
           std::string_view detail = {});
  void add(const Notices& later);
  bool has(Notice notice) const { return occurrences_.contains(notice); }
  void report(Log& log) const;

 private:
  struct Occurrences {
    std::uint64_t count = 0;
    Place first;
    std::string detail;
  };

  std::map<Notice, Occurrences> occurrences_;
};

}  // namespace singerlake
