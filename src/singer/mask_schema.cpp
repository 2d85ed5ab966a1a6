// A schema can quote values in many keywords, and taps add keywords of their own. So the functions
// here list the keywords to keep, and not those to remove.
#include <algorithm>
#include <functional>

#include "singerlake/base/text.hpp"
#include "singerlake/json/pointer.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"
#include "singerlake/singer/mask.hpp"

namespace singerlake {
namespace {

void allow_null(Json& schema) {
  const TypeSet types(schema);
  const TypeSet only_null(Json::object({{"type", Json::string("null")}}));
  if (!types.admits("null")) schema.set("type", types.joined_with(only_null).to_json());
}

// Returns the keywords from which a target picks the kind of column.
Json shape_of(const Json& schema) {
  Json shape = flatten_schema(schema);
  shape.erase_if([](const Json::Member& each) {
    return !is_one_of(each.key, {"type", "format", "items", "properties"});
  });
  if (Json* items = shape.find("items"))
    *items = schema.contains("prefixItems") ? Json::object() : shape_of(*items);
  if (Json* properties = shape.find("properties")) {
    for (auto& member : properties->edit_members()) member.value = shape_of(member.value);
  }
  return shape;
}

Json schema_of_replacement(const Json& schema, Mask::Method method) {
  Json shape = shape_of(schema);
  const bool is_nullable = method == Mask::Method::null || TypeSet(shape).admits("null");
  if (method == Mask::Method::hash) shape = Json::object({{"type", Json::string("string")}});
  if (is_nullable) allow_null(shape);
  return shape;
}

// Returns whether a keyword of an object or array may stay, although a part of the value is masked.
bool may_stay(const Json::Member& keyword) {
  if (keyword.value.is_object() || keyword.value.is_array()) {
    return is_one_of(keyword.key, {"type", "properties", "required", "patternProperties",
                                   "additionalProperties", "items", "allOf", "anyOf"});
  }
  return !is_one_of(keyword.key,
                    {"default", "const", "example", "examples", "pattern", "uniqueItems",
                     "unevaluatedItems", "unevaluatedProperties", "$ref"});
}

void apply_mask(Json& schema, const Mask& mask);

void mask_properties(Json& schema, const Mask& mask) {
  std::size_t declared = 0;
  if (Json* properties = schema.find("properties");
      properties != nullptr && properties->is_object()) {
    for (auto& [name, property] : properties->edit_members()) {
      const Mask* part = mask.find(name);
      if (part == nullptr) continue;
      apply_mask(property, *part);
      ++declared;
    }
  }
  if (declared < mask.parts.size() && schema["additionalProperties"].is_object())
    schema.set("additionalProperties", Json::object());
  if (Json* patterns = schema.find("patternProperties")) {
    for (auto& member : patterns->edit_members()) member.value = Json::object();
  }
}

void mask_items(Json& items, const Mask& mask) {
  if (mask.has_named_step()) apply_mask(items, mask);
  // One schema describes the items that are masked by their index, and the others too.
  for (const Mask& part : mask.parts) {
    if (!json::is_index(part.name)) continue;
    Json masked = items = shape_of(items);
    apply_mask(masked, part);
    std::vector<Widening> ignored;
    items = merge_schemas(items, masked, ignored);
  }
}

void apply_mask(Json& schema, const Mask& mask) {
  if (mask.method != Mask::Method::none) {
    schema = schema_of_replacement(schema, mask.method);
    return;
  }
  if (!schema.is_object()) return;
  // An object in place of an array becomes null, so any of its properties may hold a hidden value.
  if (mask.has_index_step && TypeSet(flatten_schema(schema)).admits("object"))
    schema = schema_of_replacement(schema, Mask::Method::null);
  if (schema.contains("prefixItems") || schema["items"].is_array())
    schema.set("items", Json::object());
  // Masked records may fit several branches that the real values told apart.
  if (schema.contains("oneOf") && !schema.contains("anyOf")) schema.set("anyOf", schema["oneOf"]);
  schema.erase_if(std::not_fn(may_stay));

  const TypeSet types(schema);
  if (types.admits("string") || types.admits("integer") || types.admits("number") ||
      types.admits("boolean"))
    allow_null(schema);
  mask_properties(schema, mask);
  if (Json* items = schema.find("items")) mask_items(*items, mask);
  for (auto& [keyword, branches] : schema.edit_members()) {
    if (keyword != "allOf" && keyword != "anyOf") continue;
    for (Json& branch : branches.items()) apply_mask(branch, mask);
  }
}

}  // namespace

Json masked_schema(const Json& schema, const Mask& mask) {
  Json masked = inline_references(schema);
  apply_mask(masked, mask);
  return masked;
}

}  // namespace singerlake
