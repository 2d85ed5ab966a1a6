#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "singerlake/base/error.hpp"
#include "singerlake/inspect/page.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// What `singerlake verify` can find. Those before `nul` are faults, and the rest are warnings. The
// table in findings.cpp describes them in the same order.
enum class Finding : std::uint8_t {
  unreadable,
  damaged,
  bad_line,
  no_schema_first,
  outside_range,
  wrong_stream,
  missing_key,
  invalid_record,
  history,
  nul,
  lone_surrogate,
  non_finite_number,
  big_integer,
  float_as_integer,
  likely_rename,
  key_change,
  type_replaced,
  no_properties,
  name_collision,
  long_name,
  empty_chunk,
  invalid_schema,
  undeclared_key,
  too_many_columns,
  table_name,
  column_name,
  mixed_key_types,
  unfit_key,
  unfit_value,
  failed_validation,
  table_version,
  unfinished_rewrite,
  restored_chunk,
};

// Counts findings in groups of similar ones, and keeps the first few examples of each group.
class Findings {
 public:
  struct Group {
    Finding finding;
    std::string tap_id;
    std::string stream;
    std::string property;  // The top-level property at fault, or empty.
    LineFlaw flaw = LineFlaw::other;

    friend auto operator<=>(const Group&, const Group&) = default;
  };

  // `settings` are tap settings that fix this occurrence. They add to those that the kind of
  // finding always suggests.
  void add(const Group& group, const Place& place, std::string_view detail,
           const Json& settings = {});
  // Adds the findings of `other`, which must come from different files.
  void add(const Findings& other);

  std::uint64_t fault_count() const { return count(true); }
  std::uint64_t warning_count() const { return count(false); }

  Json to_json(bool faults) const;
  // Returns a tap config that fixes every finding that a setting can fix.
  Json settings() const;
  void print(Page& page) const;

 private:
  struct Occurrences {
    std::uint64_t count = 0;
    std::uint64_t files = 1;
    std::set<std::tuple<std::string, std::uint64_t, std::string>> examples;  // File, line, detail.
    Json settings;
  };

  std::uint64_t count(bool faults) const;

  std::map<Group, Occurrences> groups_;
};

}  // namespace singerlake
