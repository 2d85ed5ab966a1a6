#include "singerlake/schema/refs.hpp"

#include <algorithm>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/pointer.hpp"

namespace singerlake {
namespace {

bool holds_schemas_by_name(std::string_view keyword) {
  return is_one_of(keyword,
                   {"properties", "patternProperties", "dependencies", "dependentSchemas"});
}

bool holds_schemas(std::string_view keyword) {
  return is_one_of(keyword, {"items", "prefixItems", "additionalItems", "additionalProperties",
                             "unevaluatedItems", "unevaluatedProperties", "propertyNames",
                             "contains", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"});
}

// Follows one step of a JSON Pointer. Returns null if there is no such child.
const Json* child_of(const Json& parent, const std::string& step) {
  if (!parent.is_array()) return parent.find(step);
  if (!is_all_digits(step) || step.size() > 9) return nullptr;
  const std::size_t index = std::stoul(step);
  return index < parent.items().size() ? &parent.items()[index] : nullptr;
}

class Inliner {
 public:
  explicit Inliner(const Json& root) : root_(root), open_{&root} {}

  Json copy(const Json& schema, std::size_t depth) {
    ++copied_;
    if (schema.is_array()) {
      Json list = Json::array();
      for (const Json& item : schema.items()) list.items().push_back(copy(item, depth + 1));
      return list;
    }
    if (!schema.is_object()) return schema;
    const Json& reference = schema["$ref"];
    if (reference.is_string() && reference.text().starts_with('#')) return follow(schema, depth);

    Json result = Json::object();
    for (const auto& [keyword, value] : schema.members()) {
      if (keyword != "definitions" && keyword != "$defs") add(result, keyword, value, depth + 1);
    }
    return result;
  }

 private:
  static constexpr std::size_t most_copies = 50'000;
  static constexpr std::size_t deepest_reference = 100;

  void add(Json& result, const std::string& keyword, const Json& value, std::size_t depth) {
    const std::size_t truncations_before = truncations_;
    Json copied = holds_schemas(keyword) ? copy(value, depth) : value;
    if (holds_schemas_by_name(keyword)) {
      for (const auto& [name, part] : value.members()) copied.set(name, copy(part, depth + 1));
    }
    // A truncated reference accepts more than the original did. Under these keywords, that could
    // make the whole schema accept less. So oneOf then becomes anyOf, and the others are dropped.
    if (truncations_ == truncations_before ||
        !is_one_of(keyword, {"oneOf", "not", "if", "contains"})) {
      result.set(keyword, std::move(copied));
    } else if (keyword == "oneOf") {
      result.set("anyOf", std::move(copied));
    }
  }

  Json follow(const Json& referrer, std::size_t depth) {
    const Json* target = resolve_reference(root_, referrer["$ref"].text());
    Json result = Json::object();
    if (target == nullptr || std::ranges::find(open_, target) != open_.end() ||
        copied_ > most_copies || depth > deepest_reference) {
      ++truncations_;
      if (target != nullptr && target->contains("type")) result.set("type", (*target)["type"]);
    } else {
      open_.push_back(target);
      result = copy(*target, depth + 1);
      open_.pop_back();
    }
    // Drafts disagree on whether constraints beside a $ref count, so they are left out.
    for (const auto& [keyword, value] : referrer.members()) {
      if (result.is_object() && is_annotation(keyword)) result.set(keyword, value);
    }
    return result;
  }

  const Json& root_;
  std::vector<const Json*> open_;
  std::size_t copied_ = 0;
  std::size_t truncations_ = 0;
};

}  // namespace

const Json* resolve_reference(const Json& root, std::string_view reference) {
  if (!reference.starts_with('#')) return nullptr;
  const auto steps = json::parse_pointer(percent_decode(reference.substr(1)));
  if (!steps) return nullptr;
  const Json* node = &root;
  for (const std::string& step : *steps) {
    if (node != nullptr) node = child_of(*node, step);
  }
  return node;
}

bool has_key_within(const Json& value, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(value.items(),
                             [&](const Json& item) { return has_key_within(item, keys); }) ||
         std::ranges::any_of(value.members(), [&](const Json::Member& member) {
           return is_one_of(member.key, keys) || has_key_within(member.value, keys);
         });
}

Json inline_references(const Json& root) {
  if (!has_key_within(root, {"$ref", "$defs", "definitions"})) return root;
  return Inliner(root).copy(root, 0);
}

bool is_annotation(std::string_view keyword) {
  return is_one_of(keyword,
                   {"title", "description", "default", "examples", "deprecated", "readOnly",
                    "writeOnly", "$comment", "$schema", "inclusion", "selected", "secret"});
}

Json without_annotations(Json schema) {
  if (!schema.is_object()) return schema;
  schema.erase_if([](const Json::Member& each) { return is_annotation(each.key); });
  for_each_subschema(schema, [](std::string_view /*keyword*/, Json& part) {
    part = without_annotations(std::move(part));
  });
  return schema;
}

void for_each_subschema(Json& schema, const std::function<void(std::string_view, Json&)>& visit) {
  for (auto& [keyword, value] : schema.edit_members()) {
    if (holds_schemas_by_name(keyword) || keyword == "definitions" || keyword == "$defs") {
      for (auto& member : value.edit_members()) visit(keyword, member.value);
    } else if (holds_schemas(keyword)) {
      if (value.is_object()) visit(keyword, value);
      for (Json& item : value.items()) visit(keyword, item);
    }
  }
}

}  // namespace singerlake
