#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Decides which records of one chunk shard and latest_only leave out.
class KeyFilter {
 public:
  // Either pointer may be null. In `keys`, the records that are kept are noted for a LatestFinder.
  // The arguments must outlive the filter.
  KeyFilter(const ReplayOptions& options, const Chunk& chunk, const Foresight* foresight,
            SpillBuffer* keys);

  // `line` is the RECORD as it would go out, and `time` is the one that orders it.
  bool keeps(const TimedMessage& message, std::string_view line, Instant time) {
    if (message.line_number < superseded_.size() && superseded_[message.line_number]) return false;
    return (!options_.shard && keys_ == nullptr) || keeps_by_key(message, line, time);
  }

 private:
  bool keeps_by_key(const TimedMessage& message, std::string_view line, Instant time);
  void note_key(const TimedMessage& message, Instant time);

  const ReplayOptions& options_;
  SpillBuffer* keys_;
  bool holds_keyless_;
  std::vector<bool> superseded_;  // By line number.

  const SchemaMessage* version_ = nullptr;
  std::vector<std::string> key_names_;  // Of that version, sorted.
  std::vector<std::string_view> key_values_;
  std::string exact_key_;
  std::string scratch_;
};

// latest_only and shard go by a stream's key, and so are wrong if that changes.
class KeyGuard {
 public:
  // `options` must outlive the guard.
  explicit KeyGuard(const ReplayOptions& options) : options_(options) {}

  // Throws ErrorKind::usage if either is set and an earlier version had another key.
  void check(const SchemaMessage& version);

 private:
  const ReplayOptions& options_;
  std::map<const Stream*, const std::vector<std::string>*> keys_;
};

}  // namespace singerlake
