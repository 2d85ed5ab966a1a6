#include "singerlake/replay/load/row_filter.hpp"

#include <algorithm>

#include "singerlake/replay/state/activation_guard.hpp"

namespace singerlake {

// latest_only must see every key, because it chooses a key's last record before that is tested.
RowFilter::RowFilter(const Scope& scope, const Renames& renames, const Chunk& chunk,
                     const LoadRequest& request)
    : scope_(scope),
      renames_(renames),
      deletions_(request.deletions.get()),
      chunk_rank_(deletions_ != nullptr ? deletions_->chunk_ranks.at(&chunk) : 0),
      keeps_all_(request.product == LoadRequest::Product::keys ||
                 (scope.where.empty() && deletions_ == nullptr)) {}

bool RowFilter::test(const TimedMessage& message, std::string_view line, Instant time) {
  if (message.header->stream != stream_) switch_to(*message.header->stream);
  const RecordLine record = message.with_template(line);
  if (conditions_ != nullptr && !conditions_->all_hold_for(tested_.find_in(record), scratch_))
    return false;
  return !drops_deleted_ ||
         !(is_deleted_by_activation(message, time) || has_deletion_marker(record));
}

bool RowFilter::is_obsolete(const TimedMessage& message, std::string_view line, Instant time) {
  if (message.header->stream != stream_) switch_to(*message.header->stream);
  return is_deleted_by_activation(message, time) &&
         !has_deletion_marker(message.with_template(line));
}

void RowFilter::switch_to(const Stream& stream) {
  stream_ = &stream;
  const auto conditions = scope_.where.find(stream.name);
  conditions_ = conditions != scope_.where.end() ? &conditions->second : nullptr;
  if (conditions_ != nullptr) tested_.look_for(conditions_->properties());
  drops_deleted_ = deletions_ != nullptr && deletions_->applies_to(stream);
  marker_name_ = renames_.output_name(stream.name, "_sdc_deleted_at");
  marker_.look_for({&marker_name_, 1});
  activations_ = {};
  if (drops_deleted_ && deletions_->activations.contains(&stream))
    activations_ = deletions_->activations.at(&stream);
}

bool RowFilter::has_deletion_marker(RecordLine line) {
  const std::string_view value = marker_.find_in(line).front();
  return !value.empty() && value != "null" && value != R"("")";
}

bool RowFilter::is_deleted_by_activation(const TimedMessage& message, Instant time) {
  const Position position{time, stream_, chunk_rank_, message.line_number};
  const auto next = std::ranges::partition_point(
      activations_, [&](const auto& each) { return each.position < position; });
  if (next == activations_.end()) return false;
  if (const std::pair pair(message.header, &*next); pair != compared_) {
    compared_ = pair;
    was_deleted_ = would_delete(next->version, message.header->table_version);
  }
  return was_deleted_;
}

}  // namespace singerlake
