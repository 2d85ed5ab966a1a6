#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// What the `where` setting asks of the records of one stream.
class Conditions {
 public:
  // Each thread needs one of these.
  struct Scratch {
    std::string exact;
    std::string unquoted;
  };

  // `wanted` is a value, or a list of values of which any will do. Values compare as keys do, and a
  // missing property counts as null.
  void add(const PropertyPath& path, const Json& wanted);
  // Returns the top-level properties that the conditions are about.
  std::span<const std::string> properties() const { return properties_; }
  // `values` holds a record's JSON text for each of properties(), or nothing where it is absent.
  bool all_hold_for(std::span<const std::string_view> values, Scratch& scratch) const;

 private:
  struct Condition {
    PropertyPath nested;  // The path within the top-level property.
    std::unordered_set<std::string> exact_values;
  };

  std::vector<std::string> properties_;  // One top-level name for each condition.
  std::vector<Condition> conditions_;
};

}  // namespace singerlake
