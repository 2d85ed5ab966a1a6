#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"
#include "singerlake/singer/mask.hpp"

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

  // Returns the value to store if a bookmark has no room for the list. The next run then finds the
  // properties in the headers of the old chunks.
  static DroppedProperties unlisted();
  // Returns nullopt unless `text` came from to_text().
  static std::optional<DroppedProperties> from_text(std::string_view text);

  bool empty() const { return properties_.members().empty() && !is_unlisted_; }
  bool is_unlisted() const { return is_unlisted_; }
  // Returns a JSON object that maps names to schemas, or "*" if the properties are unlisted.
  std::string to_text() const;

  // Adds to `schema` the dropped properties that it lacks.
  void add_to(Json& schema) const;
  void apply(const Mask& mask);

 private:
  Json properties_ = Json::object();
  bool is_unlisted_ = false;
};

}  // namespace singerlake
