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

// What `singerlake verify` can find: faults, and from `nul` on, warnings.
enum class Finding : std::uint8_t {
  unreadable,
  damaged,
  bad_line,
  no_schema_first,
  outside_range,
  wrong_stream,
  missing_key,
  invalid_record,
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
};

// Counts findings in groups of alike ones, and keeps the first few of each.
class Findings {
 public:
  struct Group {
    Finding finding;
    std::string tap_id;
    std::string stream;
    std::string property;  // The top-level one at fault, or empty.
    LineFlaw flaw = LineFlaw::other;

    friend auto operator<=>(const Group&, const Group&) = default;
  };

  // `settings` are those of the tap that mend it, where the kind of finding does not say.
  void add(const Group& group, const Place& place, std::string_view detail,
           const Json& settings = {});
  // `other` is of other files.
  void add(const Findings& other);

  std::uint64_t fault_count() const { return count(true); }
  std::uint64_t warning_count() const { return count(false); }

  Json to_json(bool faults) const;
  // A config that mends all that settings can.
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
