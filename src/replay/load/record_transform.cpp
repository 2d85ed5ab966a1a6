#include "singerlake/replay/load/record_transform.hpp"

#include "singerlake/json/hazards.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/singer/sanitize.hpp"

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

RecordTransform::RecordTransform(const Transform& transform, const Chunk& chunk,
                                 const FileStat& stat)
    : transform_(transform) {
  if (transform.add_record_metadata) metadata_.emplace(chunk.path, stat.modified);
  if (!transform.masks.empty()) masker_ = std::make_unique<Masker>(transform.mask_secret);
}

void RecordTransform::examine(const MessageHeader& header) {
  const std::string& stream = header.stream->name;
  const CatalogStream* listed = transform_.catalog_entry(stream);
  examined_header_ = &header;
  has_steps_ = metadata_ || transform_.sanitize ||
               (listed != nullptr && !listed->selection.is_whole) ||
               transform_.renames.find(stream) != nullptr || transform_.mask_of(stream) != nullptr;
}

std::string_view RecordTransform::rename(const TimedMessage& message) {
  const StreamRenames* renames = transform_.renames.find(message.header->stream->name);
  if (renames == nullptr) return message.line;
  renames->apply_to_line(message.line, renamed_);
  return renamed_;
}

std::string_view RecordTransform::edit(const TimedMessage& message, std::string_view line) {
  const MessageHeader& header = *message.header;
  const bool is_record = header.type == MessageType::record;
  if (is_record && header.schema != version_) {
    version_ = header.schema;
    const CatalogStream* listed = transform_.catalog_entry(header.stream->name);
    selection_ = listed != nullptr ? &listed->selection : &everything_;
    keys_ = &transform_.keys_of(*version_);
  }

  held_back_ = {};
  if (is_record && (metadata_ || !selection_->is_whole)) {
    line =
        projector_.project(message.with_template(line), *selection_, *keys_,
                           metadata_ ? metadata_->for_line(message.line_number) : nothing_added_);
    held_back_ = projector_.held_back();
  }
  has_sanitized_ = transform_.sanitize && is_record &&
                   (message.has_non_finite_number || may_hold_hazardous_text(line)) &&
                   sanitize(line, sanitized_);
  if (has_sanitized_) line = sanitized_;
  return editor_.normalize(line, message.faults, message.time);
}

// This comes last, because sanitize can turn another name into the masked one.
std::string_view RecordTransform::mask(const TimedMessage& message, std::string_view line) {
  if (!masker_) return line;
  if (const Stream* stream = message.header->stream; stream != masked_stream_) {
    masked_stream_ = stream;
    mask_ = transform_.mask_of(stream->name);
  }
  return mask_ != nullptr ? masker_->apply(message.with_template(line), *mask_) : line;
}

}  // namespace singerlake
