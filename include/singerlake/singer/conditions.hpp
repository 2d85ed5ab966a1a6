#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// What the `where` setting asks of the records of one stream.
class Conditions {
 public:
  // Each thread needs one of these.
  struct Scratch {
    std::vector<std::string_view> values;
    std::string exact;
    std::string unquoted;
  };

  // `wanted` is a value, or a list of values of which any will do. Values compare as keys do, and a
  // missing property counts as null.
  void add(const PropertyPath& path, const Json& wanted);
  bool all_hold_for(RecordLine line, Scratch& scratch) const;

 private:
  struct Condition {
    PropertyPath nested;  // The path within the top-level property.
    std::unordered_set<std::string> exact_values;
  };

  std::vector<std::string> properties_;  // One top-level name for each condition.
  std::vector<Condition> conditions_;
};

}  // namespace singerlake
