#pragma once

#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

bool is_type_name(std::string_view name);
// Returns whether `format` is one for which targets parse a string as a time.
bool is_time_format(std::string_view format);

// The JSON types that a schema's `type` allows.
class TypeSet {
 public:
  explicit TypeSet(const Json& schema);

  bool is_any() const { return names_.empty(); }
  bool is_only_null() const { return names_.size() == 1 && names_.front() == "null"; }
  bool admits(std::string_view type) const { return is_any() || has(type); }

  // Returns whether this set allows every type that `other` allows, ignoring null.
  bool includes(const TypeSet& other) const;
  TypeSet joined_with(const TypeSet& other) const;
  // Returns whether a target would pick the same kind of column for both sets.
  bool same_apart_from_null(const TypeSet& other) const;

  // Returns the value for a `type` keyword: one name, or an array of several. Must not be called if
  // is_any() is true.
  Json to_json() const;
  // "integer or string"
  std::string describe() const;

 private:
  bool has(std::string_view type) const;
  void add(std::string_view type);

  std::vector<std::string> names_;
};

// Reads key_properties, which may be a list of names, one name, or null. Throws ErrorKind::bad_line
// for anything else.
std::vector<std::string> key_names_in(const Json& written);

}  // namespace singerlake
