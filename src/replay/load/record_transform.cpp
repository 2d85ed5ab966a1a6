#include "singerlake/replay/load/record_transform.hpp"

#include "singerlake/singer/hazards.hpp"

namespace singerlake {

RecordFinisher::RecordFinisher(const ReplayOptions& options, const Chunk& chunk,
                               const FileFacts& facts)
    : options_(options) {
  if (options.add_record_metadata) metadata_.emplace(chunk.path, facts.modified);
}

std::string_view RecordFinisher::finish(const TimedMessage& message) {
  const Label& label = *message.label;
  const bool is_record = label.type == MessageType::record;
  if (is_record && label.schema != version_) {
    version_ = label.schema;
    const CatalogStream* listed = options_.catalog_entry(label.stream->name);
    selection_ = listed != nullptr ? &listed->selection : &everything_;
    keys_ = &options_.keys_of(*version_);
  }

  std::string_view line = message.line;
  if (const StreamRenames* renames = options_.renames.find(label.stream->name)) {
    renames->apply_to_line(line, renamed_);
    line = renamed_;
  }
  held_back_ = {};
  if (is_record && (metadata_ || !selection_->is_whole)) {
    line = shaper_.shape(message.with_stencil(line), *selection_, *keys_,
                         metadata_ ? metadata_->for_line(message.line_number) : nothing_added_);
    held_back_ = shaper_.held_back();
  }
  has_sanitized_ = options_.sanitize && is_record &&
                   (message.has_non_finite_number || may_hold_hazardous_text(line)) &&
                   sanitize(line, sanitized_);
  if (has_sanitized_) line = sanitized_;
  return editor_.mend(line, message.faults, message.time);
}

}  // namespace singerlake
