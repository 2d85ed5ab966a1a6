#pragma once

#include <cstdint>
#include <string>

#include "singerlake/codec/codec.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// The `batch_config` setting.
struct BatchOptions {
  // Files go to `default_folder` if the setting names none. Throws ErrorKind::usage.
  BatchOptions(const Json& setting, const std::string& default_folder);

  Codec codec = Codec::gzip;
  std::uint64_t size = 10'000;
  std::string folder;  // An absolute path that ends in '/'.
  std::string prefix;
};

}  // namespace singerlake
