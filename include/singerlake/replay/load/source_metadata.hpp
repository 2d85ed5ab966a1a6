// The three properties that add_record_metadata puts in each record.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/singer/projector.hpp"

namespace singerlake {

class SourceMetadata {
 public:
  SourceMetadata(const std::string& path, Instant stored_at);

  // Valid until the next call.
  const AddedMembers& for_line(std::uint64_t line_number);

  static std::vector<std::string> names();
  static void add_to_schema(Json& schema);

 private:
  AddedMembers members_;
  std::size_t shared_size_ = 0;  // All but the line number, which comes last.
};

}  // namespace singerlake
