#include "singerlake/replay/stream_schema.hpp"

#include <utility>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

void StreamSchema::expect(const SchemaMessage& version) {
  newest_ = &version;
  if (mode_ == SchemaMode::merged) widen_by(version);
}

std::optional<std::string> StreamSchema::line_before(const SchemaMessage& version) {
  const SchemaMessage* previous = std::exchange(sent_for_, &version);
  if (previous != nullptr && previous->identity == version.identity) return std::nullopt;
  if (mode_ == SchemaMode::as_written) return version.line;

  const bool widened = widen_by(version);
  if (previous == nullptr) return merged_line(version);

  if (widened) {
    log_.warn(
        fmt::format("stream '{}' changes its schema within a chunk, so a wider SCHEMA follows; set "
                    "trust_file_names: false to have one SCHEMA up front",
                    version.stream->name));
  }
  const bool key_changed = previous->keys != version.keys;
  if (key_changed && !std::exchange(warned_of_key_, true)) {
    log_.warn(fmt::format(
        "stream '{}' changes its key from [{}] to [{}], which cannot be merged: a new SCHEMA "
        "follows, and the target's table may need rebuilding",
        version.stream->name, list_for_people(previous->keys), list_for_people(version.keys)));
  }
  return widened || key_changed ? std::optional(merged_line(version)) : std::nullopt;
}

// Returns whether the merged schema changed.
bool StreamSchema::widen_by(const SchemaMessage& version) {
  if (!merged_identities_.insert(version.identity).second) return false;
  if (oldest_ == nullptr) {
    oldest_ = &version;
    merged_ = version.schema();
    return true;
  }
  std::vector<Widening> widenings;
  Json wider = merge_schemas(merged_, version.schema(), widenings);
  for (const Widening& widening : widenings) {
    if (!widened_properties_.insert(widening.property + ' ' + widening.to).second) continue;
    log_.warn(fmt::format(
        "in stream '{}', '{}' widens from {} to {}; a table made by an earlier run may need "
        "altering",
        version.stream->name, widening.property, widening.from, widening.to));
  }
  if (wider == merged_) return false;
  merged_ = std::move(wider);
  return true;
}

std::string StreamSchema::merged_line(const SchemaMessage& version) const {
  if (merged_ == oldest_->schema() && version.keys == oldest_->keys) return oldest_->line;
  Json message = version.message;
  message.set("schema", merged_);
  return to_string(message);
}

}  // namespace singerlake
