#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// One of the settings that name streams and their properties: where, mask, keys and column_types.
struct PropertySetting {
  struct Entry {
    std::string name;  // As written: a top-level name, or a JSON Pointer.
    PropertyPath path;
    Json value;
  };

  // These throw ErrorKind::usage if the setting does not have its form.
  static PropertySetting where(const Json& given);
  static PropertySetting mask(const Json& given);
  static PropertySetting keys(const Json& given);
  static PropertySetting column_types(const Json& given);

  std::string name;
  std::map<std::string, std::vector<Entry>> streams;  // All names are those of the lake.
};

}  // namespace singerlake
