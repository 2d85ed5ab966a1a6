#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "singerlake/codec/codec.hpp"
#include "singerlake/columns/exact_columns.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// The `batch_config` setting.
struct BatchOptions {
  // Files go to `default_folder` if the setting names none. Throws ErrorKind::usage.
  BatchOptions(const Json& setting, const std::string& default_folder);

  bool is_arrow() const { return format == "arrow"; }

  std::string format = "jsonl";
  Codec codec = Codec::gzip;
  std::uint64_t size = 10'000;
  std::string folder;  // An absolute path that ends in '/'.
  std::string prefix;

  // These come from other settings, and only Arrow uses them.
  std::map<std::string, std::map<std::string, CellType>> column_types;  // By stream and property.
  bool has_doubles = false;
};

}  // namespace singerlake
