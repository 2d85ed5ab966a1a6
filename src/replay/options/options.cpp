#include "singerlake/replay/options/options.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace singerlake {
namespace {

PropertyPath renamed_path(const Renames& renames, const std::string& stream, PropertyPath path) {
  path.front() = renames.output_name(stream, path.front());
  return path;
}

}  // namespace

const std::vector<std::string>& Transform::keys_of(const SchemaMessage& version) const {
  const std::string& stream = version.stream->name;
  const CatalogStream* listed = catalog_entry(stream);
  return schema_mode == SchemaMode::merged && listed != nullptr && listed->edited_keys &&
                 !keys.contains(stream)
             ? *listed->edited_keys
             : version.keys;
}

const Mask* Transform::mask_of(const std::string& stream) const {
  const auto known = masks.find(stream);
  return known == masks.end() ? nullptr : &known->second;
}

void Transform::refuse_nulled_key(const SchemaMessage& version) const {
  const Mask* mask = mask_of(version.stream->name);
  if (mask == nullptr) return;
  for (const std::string& key : keys_of(version)) {
    if (const Mask* part = mask->find(key); part == nullptr || !part->nulls_any_part()) continue;
    throw Error(ErrorKind::usage,
                fmt::format("mask would set '{}' to null, but it is in the key of stream '{}'", key,
                            version.stream->name))
        .with_remedy(R"(Mask it with "hash", or choose another key with the keys setting)");
  }
}

bool Transform::edit_schema(const std::string& stream, Json& message) const {
  const StreamRenames* new_names = renames.find(stream);
  if (new_names != nullptr) new_names->apply_to_schema(message);
  const auto key = keys.find(stream);
  if (key != keys.end()) message.set("key_properties", Json::strings(key->second));
  const Mask* mask = mask_of(stream);
  if (mask != nullptr) message.set("schema", masked_schema(message["schema"], *mask));
  return new_names != nullptr || key != keys.end() || mask != nullptr;
}

// The stream of a bad line may be unknown, so this holds for all streams.
Error Transform::without_values(const Error& cause) const {
  if (masks.empty()) return cause;
  switch (cause.flaw()) {
    case LineFlaw::not_an_object:
      return {cause.flaw(), "the line is not a JSON object (a log line, perhaps)"};
    case LineFlaw::bad_time_extracted:
      return {cause.flaw(), R"(time_extracted is not a time such as "2024-03-01T10:00:00Z")"};
    case LineFlaw::bad_time_in_record:
      return {cause.flaw(), R"(_sdc_extracted_at is not a time such as "2024-03-01T10:00:00Z")"};
    default:
      return cause;
  }
}

void ReplayOptions::use_where(const Json& setting) {
  for (const auto& [stream, entries] :
       property_settings.emplace_back(PropertySetting::where(setting)).streams) {
    for (const auto& entry : entries)
      scope.where[stream].add(renamed_path(transform.renames, stream, entry.path), entry.value);
  }
}

void ReplayOptions::use_mask(const Json& setting) {
  for (const auto& [stream, entries] :
       property_settings.emplace_back(PropertySetting::mask(setting)).streams) {
    // The paths are sorted first, so that Mask::add() appends and never inserts.
    std::multimap<PropertyPath, Mask::Method> methods;
    for (const auto& entry : entries) {
      methods.emplace(renamed_path(transform.renames, stream, entry.path),
                      entry.value.text() == "hash" ? Mask::Method::hash : Mask::Method::null);
    }
    for (const auto& [path, method] : methods) transform.masks[stream].add(path, method);
  }
}

void ReplayOptions::use_keys(const Json& setting) {
  for (const auto& [stream, entries] :
       property_settings.emplace_back(PropertySetting::keys(setting)).streams) {
    std::vector<std::string>& key = transform.keys[stream];
    for (const auto& entry : entries) {
      // Two names of the lake may have been renamed into one.
      const std::string name = transform.renames.output_name(stream, entry.path.front());
      if (std::ranges::find(key, name) == key.end()) key.push_back(name);
    }
  }
}

void ReplayOptions::use_column_types(const Json& setting) {
  const PropertySetting checked = PropertySetting::column_types(setting);
  if (!output.batch || !output.batch->is_arrow()) return;
  for (const auto& [stream, entries] : property_settings.emplace_back(checked).streams) {
    for (const auto& entry : entries) {
      output.batch
          ->column_types[stream][transform.renames.output_name(stream, entry.path.front())] =
          parse_column_type(entry.value.text()).value_or(CellType());
    }
  }
}

}  // namespace singerlake
