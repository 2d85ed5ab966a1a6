#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

// Decides which records of one chunk are left out by the `shard` and `latest_only` settings.
class KeyFilter {
 public:
  // The arguments must outlive the filter.
  KeyFilter(const Scope& scope, const Transform& transform, const Chunk& chunk,
            const LoadRequest& request);

  // `line` is the RECORD as it would be sent, and `time` is the time that it is sorted by.
  bool keeps(const TimedMessage& message, std::string_view line, Instant time) {
    if (message.line_number < superseded_.size() && superseded_[message.line_number]) return false;
    return (!shard_ && keys_ == nullptr) || keeps_by_key(message, line, time);
  }

 private:
  bool keeps_by_key(const TimedMessage& message, std::string_view line, Instant time);
  void note_key(std::span<const std::string_view> key, const TimedMessage& message, Instant time);

  std::optional<Shard> shard_;
  const Transform& transform_;
  SpillBuffer* keys_;
  std::uint32_t index_in_file_;
  bool holds_keyless_;
  std::vector<bool> superseded_;  // By line number.

  const SchemaMessage* version_ = nullptr;
  std::vector<std::string> key_names_;  // The key properties of version_, sorted.
  PropertyFinder key_finder_;
  std::string exact_key_;
  std::string scratch_;
};

// Appends a text that is the same for two keys exactly if they are equal. `key` holds the JSON text
// of each property. Returns false if one of them is absent or null.
bool append_exact_key(std::string& out, std::span<const std::string_view> key,
                      std::string& scratch);

// Refuses a stream whose key changes, because latest_only and shard identify a row by its key.
class KeyGuard {
 public:
  // The arguments must outlive the guard.
  KeyGuard(const Scope& scope, const Transform& transform) : scope_(scope), transform_(transform) {}

  // Throws ErrorKind::usage if either setting is on and an earlier version had a different key, or
  // if a mask would set the key to null.
  void check(const SchemaMessage& version);

 private:
  const Scope& scope_;
  const Transform& transform_;
  std::map<const Stream*, const std::vector<std::string>*> keys_;
};

}  // namespace singerlake
