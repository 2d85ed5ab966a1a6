#include "singerlake/replay/state/dropped_properties.hpp"

#include <set>

#include "singerlake/json/check.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

Json properties_missing_from(const Json& schema, const Json& properties) {
  const Json flat = flatten_schema(inline_references(schema));
  std::set<std::string_view> declared;
  for (const auto& member : flat["properties"].members()) declared.insert(member.key);
  Json missing = properties;
  missing.erase_if([&](const Json::Member& each) { return declared.contains(each.key); });
  return missing;
}

}  // namespace

DroppedProperties::DroppedProperties(const Json& merged, const Json& current) {
  if (!merged["properties"].is_object()) return;
  properties_ = properties_missing_from(current, merged["properties"]);
  for (auto& member : properties_.edit_members())
    member.value = without_annotations(std::move(member.value));
}

DroppedProperties DroppedProperties::unlisted() {
  DroppedProperties result;
  result.is_unlisted_ = true;
  return result;
}

std::optional<DroppedProperties> DroppedProperties::from_text(std::string_view text) {
  if (text == "*") return unlisted();
  DroppedProperties result;
  if (text.empty()) return result;
  if (!text.starts_with('{') || json::check(text).flaw) return std::nullopt;
  result.properties_ = Json::from_checked(text);
  return result;
}

std::string DroppedProperties::to_text() const {
  return is_unlisted_ ? "*" : to_string(properties_);
}

void DroppedProperties::add_to(Json& schema) const {
  if (properties_.members().empty()) return;
  const Json missing = properties_missing_from(schema, properties_);
  if (!missing.members().empty()) add_properties(schema, missing);
}

void DroppedProperties::apply(const Mask& mask) {
  properties_ = masked_schema(Json::object({{"properties", properties_}}), mask)["properties"];
}

}  // namespace singerlake
