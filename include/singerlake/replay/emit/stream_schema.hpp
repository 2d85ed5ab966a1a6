#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/log.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/replay/state/dropped_properties.hpp"
#include "singerlake/schema/merged_schema.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// What the next pass must know of the last SCHEMA that a stream was sent.
struct SentSchema {
  Json message;
  Json merged;  // The merge of the versions so far. It is null unless the mode is merged.
};

// Decides which SCHEMA messages one stream gets, and when.
class StreamSchema {
 public:
  // The arguments must outlive this.
  StreamSchema(const Stream& stream, const Transform& transform, Log& log)
      : stream_(stream), transform_(transform), log_(log) {}

  // Call this first if an earlier pass has sent the stream a SCHEMA. The next one then goes out
  // only if it differs, and is no narrower.
  void continue_from(SentSchema earlier);
  // Returns nullopt if no pass has sent a SCHEMA.
  std::optional<SentSchema> take_sent() &&;
  // Sets the properties that earlier runs declared and later versions lack. They stay in the
  // SCHEMA.
  void keep_declaring(DroppedProperties dropped) { dropped_earlier_ = std::move(dropped); }
  // Returns the properties that this run declares and `version` lacks. The mode must be merged.
  DroppedProperties dropped_by(const SchemaMessage& version) const;

  // Adds a version that is known before the first record. Call it in chunk order.
  void add_planned(const SchemaMessage& version);

  // Returns the SCHEMA line to send before a message that was stored under `version`, or nullopt if
  // the last SCHEMA still applies.
  std::optional<std::string> line_before(const SchemaMessage& version);

  const Stream& stream() const { return stream_; }
  bool is_merged() const { return transform_.schema_mode == SchemaMode::merged; }
  bool has_sent() const { return sent_for_ != nullptr; }
  // Returns null if no version is known.
  const SchemaMessage* newest() const { return newest_; }
  // Returns the schema that would be sent now for a version that is known.
  Json planned_for(const SchemaMessage& version) { return message_for(version)["schema"]; }
  // Returns the merge of all versions so far, without the catalog's edits. It is null unless the
  // mode is merged.
  Json merged() const { return merged_.schema(); }

 private:
  bool widen_by(const SchemaMessage& version);
  Json message_for(const SchemaMessage& version);
  Json reconciled_with(CatalogStream listed, const Json& schema);
  void warn_of_ignored_edits(const CatalogStream& listed, const SchemaMessage& version,
                             const Json& schema);
  void warn_of_references(std::initializer_list<const SchemaMessage*> versions);
  void warn_of_change(const SchemaMessage* previous, const Json& message);
  void warn_of_unused_renames();
  void warn_of(const std::vector<Widening>& widenings);
  void warn_once(const std::string& message);

  const Stream& stream_;
  const Transform& transform_;
  Log& log_;
  const SchemaMessage* oldest_ = nullptr;
  const SchemaMessage* newest_ = nullptr;
  const SchemaMessage* sent_for_ = nullptr;  // The version of the last message.
  std::set<std::size_t> merged_identities_;
  MergedSchema merged_;
  DroppedProperties dropped_earlier_;
  Json sent_;
  bool has_checked_catalog_ = false;
  std::set<std::string> warnings_;
};

}  // namespace singerlake
