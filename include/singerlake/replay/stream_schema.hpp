#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "singerlake/base/log.hpp"
#include "singerlake/replay/options.hpp"
#include "singerlake/singer/registry.hpp"
#include "singerlake/singer/schema_merge.hpp"

namespace singerlake {

// Decides which SCHEMA messages one stream gets, and when.
class StreamSchema {
 public:
  StreamSchema(SchemaMode mode, Log& log) : mode_(mode), log_(log) {}

  // Takes in a version that is known before the run. Call it in chunk order.
  void expect(const SchemaMessage& version);

  // The SCHEMA line, if one is due, to send before a message that was stored under `version`.
  std::optional<std::string> line_before(const SchemaMessage& version);

  bool has_sent() const { return sent_for_ != nullptr; }
  // Null if no version is known.
  const SchemaMessage* newest() const { return newest_; }

 private:
  bool widen_by(const SchemaMessage& version);
  std::string merged_line(const SchemaMessage& version) const;

  SchemaMode mode_;
  Log& log_;
  const SchemaMessage* oldest_ = nullptr;
  const SchemaMessage* newest_ = nullptr;
  const SchemaMessage* sent_for_ = nullptr;  // The version of the last message.
  std::unordered_set<std::size_t> merged_identities_;
  Json merged_;
  std::unordered_set<std::string> widened_properties_;
  bool warned_of_key_ = false;
};

}  // namespace singerlake
