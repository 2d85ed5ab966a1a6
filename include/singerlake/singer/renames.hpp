#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// New names for one stream and its top-level properties. All apply at once, so two may be swapped.
struct StreamRenames {
  std::optional<std::string> stream;
  std::map<std::string, std::string, std::less<>> properties;

  // Renames within a SCHEMA message. Properties that get one name are merged as versions are.
  void apply_to_schema(Json& message) const;
  // Makes `out` a checked RECORD or ACTIVATE_VERSION line, renamed by splicing. Throws
  // ErrorKind::bad_line if two properties of the record would share a name.
  void apply_to_line(std::string_view line, std::string& out) const;
};

// The `renames` setting.
class Renames {
 public:
  Renames() = default;
  // Throws ErrorKind::usage.
  explicit Renames(const Json& setting);

  // By the lake's names.
  const std::map<std::string, StreamRenames, std::less<>>& streams() const { return streams_; }
  // Null if nothing of it is renamed.
  const StreamRenames* find(std::string_view stream) const;
  std::string output_name(const std::string& stream) const;

 private:
  std::map<std::string, StreamRenames, std::less<>> streams_;
};

}  // namespace singerlake
