#pragma once

#include <span>
#include <string>

#include "singerlake/columns/proto_numbers.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

struct StreamToDefine {
  std::string name;  // In the lake.
  std::string sent_as;
  PropertyRenames renames;
  Json schema;  // After those renames.
};

// Returns a proto3 file with a message for each stream, and brings their `numbers` up to date.
std::string proto_definition(const std::string& tap_id, std::span<const StreamToDefine> streams,
                             ProtoNumbers& numbers);

}  // namespace singerlake
