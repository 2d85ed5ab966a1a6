#include "singerlake/replay/record_finisher.hpp"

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
  held_back_ = {};
  if (is_record && (metadata_ || !selection_->is_whole)) {
    line = shaper_.shape(line, *selection_, *keys_,
                         metadata_ ? metadata_->for_line(message.line_number) : nothing_added_);
    held_back_ = shaper_.held_back();
  }
  return editor_.mend(line, message.faults, message.time);
}

}  // namespace singerlake
