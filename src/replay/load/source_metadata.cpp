#include "singerlake/replay/load/source_metadata.hpp"

#include "singerlake/json/write.hpp"
#include "singerlake/schema/added_properties.hpp"

namespace singerlake {
namespace {

Json property_schemas() {
  return Json::from_checked(R"({
    "_sdc_source_file": {"type": ["null", "string"]},
    "_sdc_stored_at": {"type": ["null", "string"], "format": "date-time"},
    "_sdc_source_lineno": {"type": ["null", "integer"]}})");
}

}  // namespace

SourceMetadata::SourceMetadata(const std::string& path, Instant stored_at) {
  stored_at.nanoseconds -= stored_at.nanoseconds % 1000;  // Databases keep microseconds.
  members_.names = names();
  members_.text = R"("_sdc_source_file":)" + to_string(Json::string(path)) +
                  R"(,"_sdc_stored_at":")" + to_string(stored_at) + R"(","_sdc_source_lineno":)";
  shared_size_ = members_.text.size();
}

const AddedMembers& SourceMetadata::for_line(std::uint64_t line_number) {
  members_.text.resize(shared_size_);
  members_.text += std::to_string(line_number);
  return members_;
}

std::vector<std::string> SourceMetadata::names() {
  const Json schemas = property_schemas();
  std::vector<std::string> result;
  for (const auto& member : schemas.members()) result.push_back(member.key);
  return result;
}

void SourceMetadata::add_to_schema(Json& schema) {
  add_properties(schema, property_schemas());
}

}  // namespace singerlake
