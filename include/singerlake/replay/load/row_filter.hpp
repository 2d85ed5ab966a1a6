#pragma once

#include <span>
#include <string>
#include <string_view>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Decides which records of one chunk are left out by the `where` and `drop_deleted` settings.
class RowFilter {
 public:
  // The arguments must outlive the filter.
  RowFilter(const Scope& scope, const Renames& renames, const Chunk& chunk,
            const LoadRequest& request);

  // `line` is the renamed RECORD, with all its properties. `time` is the time that it is sorted by.
  bool keeps(const TimedMessage& message, std::string_view line, Instant time) {
    return keeps_all_ || test(message, line, time);
  }

  // Returns whether a later ACTIVATE_VERSION deletes the record, and it is no deletion marker.
  bool is_obsolete(const TimedMessage& message, std::string_view line, Instant time);

 private:
  bool test(const TimedMessage& message, std::string_view line, Instant time);
  void switch_to(const Stream& stream);
  bool has_deletion_marker(RecordLine line);
  bool is_deleted_by_activation(const TimedMessage& message, Instant time);

  const Scope& scope_;
  const Renames& renames_;
  const Deletions* deletions_;
  std::size_t chunk_rank_;
  bool keeps_all_;
  Conditions::Scratch scratch_;

  const Stream* stream_ = nullptr;  // The stream that the next six members belong to.
  const Conditions* conditions_ = nullptr;
  PropertyFinder tested_;
  bool drops_deleted_ = false;
  std::string marker_name_;  // The name of _sdc_deleted_at after renames.
  PropertyFinder marker_;
  std::span<const Deletions::Activation> activations_;

  // Comparing versions is slow, and most records get the same answer as the one before.
  std::pair<const MessageHeader*, const Deletions::Activation*> compared_;
  bool was_deleted_ = false;
};

}  // namespace singerlake
