#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// New names for one stream and its top-level properties. All renames apply at once, so two names
// can be swapped.
struct StreamRenames {
  std::optional<std::string> stream;
  std::map<std::string, std::string, std::less<>> properties;
  std::set<std::string, std::less<>> new_names;  // The values of `properties`.

  // Applies the renames to a SCHEMA message. If several properties end up with one name, their
  // schemas are merged with merge_schemas().
  void apply_to_schema(Json& message) const;
  // Copies a checked RECORD or ACTIVATE_VERSION line to `out`, with the new names spliced in.
  // Throws ErrorKind::bad_line if two properties of the record would get the same name.
  void apply_to_line(std::string_view line, std::string& out) const;
};

// The `renames` setting.
class Renames {
 public:
  Renames() = default;
  // Throws ErrorKind::usage.
  explicit Renames(const Json& setting);

  // The map's keys are the streams' names in the lake.
  const std::map<std::string, StreamRenames, std::less<>>& streams() const { return streams_; }
  // Returns null if the setting has no entry for this stream.
  const StreamRenames* find(std::string_view stream) const;
  std::string output_name(const std::string& stream) const;
  std::string output_name(std::string_view stream, const std::string& property) const;

 private:
  std::map<std::string, StreamRenames, std::less<>> streams_;
};

}  // namespace singerlake
