#include "singerlake/replay/emit/stream_schema.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/catalog/ignored_edits.hpp"
#include "singerlake/catalog/reconcile.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/repair.hpp"

namespace singerlake {

void StreamSchema::continue_from(SentSchema earlier) {
  ASSERT(oldest_ == nullptr && sent_for_ == nullptr);
  sent_ = std::move(earlier.message);
  merged_ = MergedSchema(std::move(earlier.merged));
}

std::optional<SentSchema> StreamSchema::take_sent() && {
  if (sent_.is_null()) return std::nullopt;
  return SentSchema{std::move(sent_), merged()};
}

void StreamSchema::add_planned(const SchemaMessage& version) {
  newest_ = &version;
  if (is_merged()) widen_by(version);
}

std::optional<std::string> StreamSchema::line_before(const SchemaMessage& version) {
  const SchemaMessage* previous = std::exchange(sent_for_, &version);
  if (previous != nullptr && previous->identity == version.identity) return std::nullopt;
  const bool merging = is_merged();
  const bool widened = merging && widen_by(version);
  if (merging && previous != nullptr && !widened && previous->keys == version.keys) {
    return std::nullopt;
  }

  // The message may still equal the last one, because a catalog can hide the difference or set one
  // key for all versions.
  Json message = message_for(version);
  if (merging && previous == nullptr) warn_of_unused_renames();
  const auto sent_keys = sent_["key_properties"].as_strings();
  if (merging && sent_keys) {
    // A key whose properties are only reordered has not changed.
    if (std::ranges::is_permutation(*sent_keys, transform_.keys_of(version)))
      message.set("key_properties", sent_["key_properties"]);
    // Another pass takes the message's other members from another chunk, and they do not matter.
    if (message["schema"] == sent_["schema"] &&
        message["key_properties"] == sent_["key_properties"])
      return std::nullopt;
  }
  if (message == sent_) return std::nullopt;
  if (!sent_.is_null()) warn_of_change(previous, message);
  sent_ = std::move(message);
  const SchemaMessage& stored = merging ? *oldest_ : version;
  return sent_ == stored.message ? stored.line : to_string(sent_);
}

// `previous` is the version of this pass's last message, or null if it has sent none.
void StreamSchema::warn_of_change(const SchemaMessage* previous, const Json& message) {
  const auto keys_in = [](const Json& schema_message) {
    return list_for_people(
        schema_message["key_properties"].as_strings().value_or(std::vector<std::string>()));
  };
  if (is_merged() && message["key_properties"] != sent_["key_properties"]) {
    warn_once(fmt::format(
        "changes its key from [{}] to [{}], which cannot be merged: a new SCHEMA follows, and the "
        "target's table keeps the first key. To send one key for all versions, set keys: {}",
        keys_in(sent_), keys_in(message),
        to_string(Json::object({{stream_.name, message["key_properties"]}}))));
  } else if (previous == nullptr) {
    warn_once(
        "changes its schema while the tap is following, so a new SCHEMA follows. Targets built on "
        "the Meltano SDK may then keep stale rows, because they can write the rows of the old "
        "schema last; target-postgres-bulk does not");
  } else if (is_merged()) {
    warn_once(
        "changes its schema within a chunk, so a wider SCHEMA follows; set trust_file_names: "
        "false to have one SCHEMA up front");
  }
}

DroppedProperties StreamSchema::dropped_by(const SchemaMessage& version) const {
  ASSERT(is_merged());
  Json declared = merged();
  if (dropped_earlier_.empty() && declared == version.schema()) return {};
  dropped_earlier_.add_to(declared);
  return {declared, version.schema()};
}

// Returns whether the merged schema changed.
bool StreamSchema::widen_by(const SchemaMessage& version) {
  if (!merged_identities_.insert(version.identity).second) return false;
  if (oldest_ == nullptr) {
    oldest_ = &version;
    if (merged().is_null()) return merged_.add(version.schema());
    if (merged() == version.schema()) return true;
  }
  const bool is_alike = merged() == version.schema();
  std::vector<Widening> widenings;
  const bool has_changed = merged_.add(version.schema(), widenings);
  warn_of(widenings);
  if (!is_alike) warn_of_references({oldest_, &version});
  return has_changed;
}

Json StreamSchema::message_for(const SchemaMessage& version) {
  const bool merging = is_merged();
  const std::vector<std::string>& keys = transform_.keys_of(version);
  Json schema = merging ? merged() : version.schema();
  dropped_earlier_.add_to(schema);

  if (const CatalogStream* listed = transform_.catalog_entry(stream_.name)) {
    warn_of_ignored_edits(*listed, version, schema);
    if (merging) schema = reconciled_with(*listed, schema);
    std::vector<std::string> held_back;
    schema = project_schema(schema, listed->selection, keys, held_back);
    if (!held_back.empty()) {
      warn_once(
          fmt::format("has properties that the catalog does not list: {}. They are left out, "
                      "because the catalog deselects others; run discovery again to select them",
                      list_for_people(held_back)));
    }
  }
  if (transform_.sanitize) sanitize_schema(schema);
  if (transform_.add_record_metadata) SourceMetadata::add_to_schema(schema);

  Json message = merging ? oldest_->message : version.message;
  message.set("schema", std::move(schema));
  message.set("key_properties", Json::strings(keys));
  return message;
}

Json StreamSchema::reconciled_with(CatalogStream listed, const Json& schema) {
  // The catalog may have been discovered without the mask, or with another key.
  if (const Mask* mask = transform_.mask_of(stream_.name);
      mask != nullptr && !listed.schema.is_null())
    listed.schema = masked_schema(listed.schema, *mask);
  if (transform_.keys.contains(stream_.name)) listed.edited_keys.reset();
  ReconciledSchema reconciled = reconcile(schema, listed);
  warn_of(reconciled.widenings);
  for (const std::string& key : listed.edited_keys.value_or(std::vector<std::string>())) {
    if (!merged()["properties"].contains(key)) reconciled.misfits.push_back("the key " + key);
  }
  if (!reconciled.misfits.empty()) {
    warn_once("is sent with the catalog's edits, though the lake's records may not fit them: " +
              list_for_people(reconciled.misfits));
  }
  return std::move(reconciled.schema);
}

void StreamSchema::warn_of_ignored_edits(const CatalogStream& listed, const SchemaMessage& version,
                                         const Json& schema) {
  const std::string& wanted = listed.wanted_name;
  if (!wanted.empty() && wanted != stream_.name &&
      wanted != transform_.renames.output_name(stream_.name)) {
    const Json renames =
        Json::object({{stream_.name, Json::object({{"stream", Json::string(wanted)}})}});
    warn_once(fmt::format(
        "is not sent as '{}', which the catalog calls it; to rename it, set renames: {}", wanted,
        to_string(renames)));
  }
  for (const std::string& edit :
       ignored_deselections(listed, schema, transform_.keys_of(version), !has_checked_catalog_))
    warn_once(edit);
  // A schema with no properties cannot show that a name in the catalog is mistyped.
  has_checked_catalog_ |= !schema["properties"].members().empty();

  const bool has_other_key = listed.edited_keys && *listed.edited_keys != version.keys;
  const bool has_key_setting = transform_.keys.contains(stream_.name);
  if (has_other_key && has_key_setting)
    warn_once("is sent with the key from the keys setting, and not with the catalog's");
  const std::string edits_are_ignored =
      "is sent with the schema and key that were stored, not the catalog's; to have the catalog's "
      "edits count, set schema_mode: merged";
  if (is_merged() || warnings_.contains(edits_are_ignored)) return;
  if ((has_other_key && !has_key_setting) ||
      (!listed.edited.empty() && reconcile(schema, listed).schema != schema))
    warn_once(edits_are_ignored);
}

// Targets do not follow a $ref, so they give such a property a text column if its schema is sent as
// stored. A merge resolves the $ref, which may lead to a different column.
void StreamSchema::warn_of_references(std::initializer_list<const SchemaMessage*> versions) {
  for (const SchemaMessage* version : versions) {
    if (inline_references(version->schema())["properties"] == version->schema()["properties"])
      continue;
    warn_once(
        "has its $ref resolved because several schema versions were merged, so a target may pick "
        "other column types than in a run that meets only one version. To get the same columns in "
        "every run, give each a catalog from --discover");
  }
}

// Schemas are renamed as they are read, so a schema that lacks the new name lacked the old one too.
void StreamSchema::warn_of_unused_renames() {
  const StreamRenames* renames = transform_.renames.find(stream_.name);
  if (renames == nullptr) return;
  const Json stored = flatten_schema(merged());
  for (const auto& [from, to] : renames->properties) {
    if (stored["properties"].members().empty() || stored["properties"].contains(to)) continue;
    warn_once(fmt::format("declares no top-level property '{}' to rename in this run", from));
  }
}

void StreamSchema::warn_of(const std::vector<Widening>& widenings) {
  for (const Widening& widening : widenings) {
    warn_once(
        fmt::format("widens '{}' from {} to {}; a table made by an earlier run may need altering",
                    widening.property, widening.from, widening.to));
  }
}

void StreamSchema::warn_once(const std::string& message) {
  if (warnings_.insert(message).second)
    log_.warn(fmt::format("stream '{}' {}", stream_.name, message));
}

}  // namespace singerlake
