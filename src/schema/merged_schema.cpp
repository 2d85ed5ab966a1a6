#include "singerlake/schema/merged_schema.hpp"

#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// Returns whether the version says of every property that it lacks just that it is null.
bool lacks_mean_null(const Json& flat) {
  return TypeSet(flat).admits("object") && flat["patternProperties"].members().empty() &&
         flat["additionalProperties"].members().empty();
}

// Returns whether the schema's properties can be merged one by one.
bool is_plain_object(const Json& schema) {
  return TypeSet(schema).admits("object") && schema["properties"].is_object() &&
         !schema.contains("allOf") && !schema.contains("anyOf") && !schema.contains("oneOf");
}

}  // namespace

bool MergedSchema::add(const Json& version) {
  std::vector<Widening> ignored;
  return add(version, ignored);
}

bool MergedSchema::add(const Json& version, std::vector<Widening>& widenings) {
  if (keywords_.is_null()) {
    keywords_ = version;
    return true;
  }
  const Json flat = flatten_schema(inline_references(version));
  const bool is_partial = !properties_.is_null() && lacks_mean_null(flat);
  const Json before = is_partial ? with_only(flat, unsettled_) : schema();
  if (before == version) return false;
  const Json after = merge_schemas(before, version, widenings);

  keywords_ = after;
  unsettled_.clear();
  if (!is_partial) properties_ = is_plain_object(after) ? Json::object() : Json();
  if (!properties_.is_null()) {
    for (const auto& [name, property] : after["properties"].members()) {
      properties_.set(name, property);
      if (!is_partial || flat["properties"].contains(name) ||
          property != before["properties"][name])
        unsettled_.push_back(name);
    }
  }
  return after != before;
}

Json MergedSchema::schema() const {
  Json whole = keywords_;
  if (!properties_.is_null()) whole.set("properties", properties_);
  return whole;
}

Json MergedSchema::part_for(const Json& version) const {
  return properties_.is_null() ? keywords_
                               : with_only(flatten_schema(inline_references(version)), {});
}

Json MergedSchema::with_only(const Json& flat_version,
                             const std::vector<std::string>& more_names) const {
  Json chosen = Json::object();
  for (const std::string& name : more_names) chosen.set(name, properties_[name]);
  for (const auto& member : flat_version["properties"].members()) {
    if (const Json* known = properties_.find(member.key)) chosen.set(member.key, *known);
  }
  Json part = keywords_;
  part.set("properties", std::move(chosen));
  return part;
}

}  // namespace singerlake
