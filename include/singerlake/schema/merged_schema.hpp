#pragma once

#include <string>
#include <vector>

#include "singerlake/schema/merge.hpp"

namespace singerlake {

// The result of calling merge_schemas() on one version after another.
//
// A stream may have thousands of versions that each declare a few of its thousands of properties,
// so a step must not cost as much as the whole merge. A property that a version lacks is merged
// with null. Once that has left it unchanged, it will do so again, and the property is settled
// until a version declares it. Each step merges only the others.
class MergedSchema {
 public:
  MergedSchema() = default;
  explicit MergedSchema(Json first) : keywords_(std::move(first)) {}

  // Returns whether the schema has changed.
  bool add(const Json& version, std::vector<Widening>& widenings);
  bool add(const Json& version);

  // Returns null before the first version. Drop the result before the next add(), or that has to
  // copy the list of properties.
  Json schema() const;
  // Like schema(), but may leave out the top-level properties that `version` does not declare.
  Json part_for(const Json& version) const;

 private:
  Json with_only(const Json& flat_version, const std::vector<std::string>& more_names) const;

  Json keywords_;  // The whole schema, until `properties_` takes the place of its properties.
  Json properties_;
  std::vector<std::string> unsettled_;
};

}  // namespace singerlake
