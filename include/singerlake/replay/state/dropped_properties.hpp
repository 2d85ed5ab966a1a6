#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// A full replay merges all versions of a schema, so a row that changes after a column was dropped
// gets null in that column. A run from a bookmark never sees the old versions, and a target leaves
// a column that the SCHEMA lacks as it is. So the bookmark remembers the dropped properties, and
// the run goes on declaring them.
class DroppedProperties {
 public:
  DroppedProperties() = default;
  // Takes the top-level properties of `merged` that `current` lacks.
  DroppedProperties(const Json& merged, const Json& current);

  // For a bookmark that has no room for the list. The next run then reads the old chunks' headers.
  static DroppedProperties unlisted();
  // Returns nullopt unless `text` came from to_text().
  static std::optional<DroppedProperties> from_text(std::string_view text);

  bool empty() const { return properties_.members().empty() && !is_unlisted_; }
  bool is_unlisted() const { return is_unlisted_; }
  // A JSON object of schemas by name, or "*" if they are unlisted.
  std::string to_text() const;

  // Declares those that `schema` lacks.
  void add_to(Json& schema) const;

 private:
  Json properties_ = Json::object();
  bool is_unlisted_ = false;
};

}  // namespace singerlake
