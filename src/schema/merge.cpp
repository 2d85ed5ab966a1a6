#include "singerlake/schema/merge.hpp"

#include <algorithm>
#include <set>

#include "singerlake/json/write.hpp"
#include "singerlake/schema/constraints.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

Json null_schema() {
  return Json::object({{"type", Json::string("null")}});
}

std::string describe(const Json& schema) {
  const Json& format = schema["format"];
  const std::string size = column_size_of(schema);
  return TypeSet(schema).describe() + (format.is_string() ? " (" + format.text() + ")" : "") +
         (size.empty() ? "" : " of " + size);
}

// Copies into `schema` the keywords and properties that only `part` has. This is safe because every
// valid value satisfies `part` too.
void absorb(Json& schema, const Json& part) {
  for (const auto& [keyword, value] : part.members()) {
    Json* existing = schema.find(keyword);
    if (existing == nullptr) {
      schema.set(keyword, value);
    } else if (keyword == "properties" && existing->is_object()) {
      for (const auto& [name, property] : value.members()) {
        if (!existing->contains(name)) existing->set(name, property);
      }
    }
  }
}

// Returns the part of a property's schema that targets pick its column by: the schema itself if it
// has a type, or else the first branch of its anyOf that is more than null.
Json column_schema_of(const Json& property) {
  if (property.contains("type")) return property;
  const auto& branches = property["anyOf"].items();
  const auto first = std::ranges::find_if(branches, [](const Json& branch) {
    return branch.contains("type") && !TypeSet(branch).is_only_null();
  });
  return first == branches.end() ? property : *first;
}

// If a version loads on its own, its values fit the column that a target picks for it. This loosens
// `merged` where needed, so that those values also fit the merged column.
void keep_loadable(std::initializer_list<const Json*> versions, Json& merged) {
  const TypeSet types(merged);
  for (const Json* version : versions) {
    if (TypeSet(*version).is_only_null()) continue;
    const Json column = column_schema_of(*version);
    // With a format such as date-time, targets parse every value, and fail on one that is not a
    // string.
    const bool keeps_format =
        column.contains("format") && TypeSet(column).same_apart_from_null(types);
    if (!keeps_format && types.admits("string")) merged.erase("format");
    // Typed items make an array column, which cannot hold [1, 1.5]. Untyped ones stay JSON.
    if (types.describe() == "array" && merged["items"].contains("type") &&
        !column["items"].contains("type")) {
      merged.set("items", Json::object({{"anyOf", Json::array({merged["items"]})}}));
    }
  }
}

class Merger {
 public:
  // For merging a record's versions.
  explicit Merger(std::vector<Widening>& widenings) : widenings_(&widenings), depth_(0) {}
  // For merging the branches within one version.
  Merger() : widenings_(nullptr), depth_(2) {}

  Json merge(const Json& older, const Json& newer, const std::string& path) {
    if (older == newer || newer == Json::boolean(false)) return older;
    if (older == Json::boolean(false)) return newer;
    if (auto kept = unchanged_choice(older, newer)) return std::move(*kept);
    const Json a = flatten_schema(older);
    const Json b = flatten_schema(newer);

    Json merged = Json::object();
    const TypeSet types = TypeSet(a).joined_with(TypeSet(b));
    if (!types.is_any()) merged.set("type", types.to_json());
    absorb(merged, merge_constraints(a, b));
    ++depth_;
    merge_objects(a, b, path, merged);
    merge_arrays(a, b, path, merged);
    --depth_;
    if (depth_ == 1) keep_loadable({&older, &newer}, merged);
    note_widening(a, b, merged, path);
    return merged;
  }

 private:
  static void copy_keywords(const Json& from, std::initializer_list<const char*> keywords,
                            Json& to) {
    for (const char* keyword : keywords) {
      if (const Json* value = from.find(keyword)) to.set(keyword, *value);
    }
  }

  void merge_objects(const Json& a, const Json& b, const std::string& path, Json& merged) {
    const bool a_admits = TypeSet(a).admits("object");
    const bool b_admits = TypeSet(b).admits("object");
    if (!a_admits || !b_admits) {
      copy_keywords(a_admits ? a : b,
                    {"properties", "patternProperties", "additionalProperties", "required"},
                    merged);
      return;
    }
    const auto takes_anything = [](const Json& schema) {
      return TypeSet(schema).is_any() && !schema.contains("properties");
    };
    if (!path.empty() && (takes_anything(a) || takes_anything(b))) return;

    if (a.contains("properties") || b.contains("properties")) {
      merged.set("properties", merge_properties(a, b, path));
    }
    if (a["patternProperties"] == b["patternProperties"]) {
      copy_keywords(a, {"patternProperties"}, merged);
      merge_subschema("additionalProperties", a, b, path + ".*", merged);
    }
    Json required = Json::array(a["required"].items());
    std::set<std::string> required_by_b;
    for (const Json& name : b["required"].items()) required_by_b.insert(to_string(name));
    std::erase_if(required.items(),
                  [&](const Json& name) { return !required_by_b.contains(to_string(name)); });
    if (!required.items().empty() || (a["required"].is_array() && a["required"] == b["required"])) {
      merged.set("required", std::move(required));
    }
  }

  Json merge_properties(const Json& a, const Json& b, const std::string& path) {
    Json merged = Json::object();
    const auto add = [&](const std::string& name, const Json& older, const Json& newer) {
      merged.set(name, merge(older, newer, path.empty() ? name : path + "." + name));
    };
    const Json lacking_in_a = undeclared_property(a);
    const Json lacking_in_b = undeclared_property(b);
    for (const auto& [name, older] : a["properties"].members()) {
      const Json* newer = b["properties"].find(name);
      add(name, older, newer != nullptr ? *newer : lacking_in_b);
    }
    for (const auto& [name, newer] : b["properties"].members()) {
      if (!a["properties"].contains(name)) add(name, lacking_in_a, newer);
    }
    return merged;
  }

  // Returns the schema that a version implies for a property that it does not list. That is null,
  // plus whatever its patternProperties and additionalProperties allow.
  static Json undeclared_property(const Json& object) {
    Json allowed = null_schema();
    const auto allow = [&](const Json& schema) { allowed = Merger().merge(allowed, schema, "*"); };
    for (const auto& pattern : object["patternProperties"].members()) allow(pattern.value);
    if (!object["additionalProperties"].members().empty()) allow(object["additionalProperties"]);
    return allowed;
  }

  void merge_arrays(const Json& a, const Json& b, const std::string& path, Json& merged) {
    const auto keywords = {"items", "prefixItems", "additionalItems"};
    const bool a_admits = TypeSet(a).admits("array");
    const bool agree = std::ranges::all_of(keywords, [&](auto key) { return a[key] == b[key]; });
    const auto is_tuple = [](const Json& schema) {
      return schema["items"].is_array() || schema.contains("prefixItems");
    };
    if (!a_admits || !TypeSet(b).admits("array") || agree) {
      copy_keywords(a_admits ? a : b, keywords, merged);
    } else if (!is_tuple(a) && !is_tuple(b)) {
      merge_subschema("items", a, b, path + "[]", merged);
    }
  }

  // A version that lacks the keyword accepts anything there, so the result must then lack it too.
  void merge_subschema(const char* keyword, const Json& a, const Json& b, const std::string& path,
                       Json& merged) {
    if (a.contains(keyword) && b.contains(keyword)) {
      merged.set(keyword, merge(a[keyword], b[keyword], path));
    }
  }

  void note_widening(const Json& a, const Json& b, const Json& merged, const std::string& path) {
    if (widenings_ == nullptr || path.empty()) return;
    if (TypeSet(a).is_only_null() || TypeSet(b).is_only_null()) return;
    for (const Json* version : {&a, &b}) {
      if (TypeSet(*version).same_apart_from_null(TypeSet(merged)) &&
          (*version)["format"] == merged["format"] &&
          column_size_of(*version) == column_size_of(merged)) {
        continue;
      }
      widenings_->push_back({path, describe(*version), describe(merged), version == &a});
      return;
    }
  }

  std::vector<Widening>* widenings_;
  int depth_;  // 0 for a record, and 1 for its properties, which become columns.
};

bool has_any_of(const Json& schema, std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](auto keyword) { return schema.contains(keyword); });
}

bool may_refuse_null(const Json& schema) {
  return !schema.is_object() || has_any_of(schema, {"enum", "const", "not", "if", "$ref"});
}

bool is_choice(const Json& schema) {
  return has_any_of(schema, {"anyOf", "oneOf", "allOf"});
}

bool names_null(const Json& branch) {
  const TypeSet types(branch);
  return !types.is_any() && types.admits("null") && !may_refuse_null(branch) && !is_choice(branch);
}

// Makes `schema` accept null, by adding to its list of types or of branches. Returns false if that
// is not enough, and may then leave `schema` partly changed.
bool admit_null(Json& schema) {
  if (may_refuse_null(schema)) return false;
  const Json only_null = Json::object({{"type", Json::string("null")}});
  if (const TypeSet types(schema); !types.admits("null")) {
    schema.set("type", types.joined_with(TypeSet(only_null)).to_json());
  }
  // A oneOf would refuse null if it matched more than one branch.
  const auto may_take_null = [](const Json& branch) { return TypeSet(branch).admits("null"); };
  const auto& exclusive = schema["oneOf"].items();
  if (std::ranges::count_if(exclusive, may_take_null) >
      (std::ranges::any_of(exclusive, names_null) ? 1 : 0))
    return false;
  for (const char* keyword : {"anyOf", "oneOf"}) {
    if (schema[keyword].is_array() && std::ranges::none_of(schema[keyword].items(), names_null)) {
      schema.find(keyword)->items().push_back(only_null);
    }
  }
  return !schema["allOf"].is_array() ||
         std::ranges::all_of(schema.find("allOf")->items(), admit_null);
}

}  // namespace

Json flatten_schema(const Json& schema) {
  if (!schema.is_object()) return Json::object();
  Json flat = schema;
  for (const char* keyword : {"allOf", "anyOf", "oneOf"}) flat.erase(keyword);
  for (const Json& part : schema["allOf"].items()) absorb(flat, flatten_schema(part));
  for (const char* keyword : {"anyOf", "oneOf"}) {
    Json either = Json::boolean(false);
    for (const Json& branch : schema[keyword].items()) {
      either = Merger().merge(either, branch, "");
    }
    absorb(flat, flatten_schema(either));
  }
  return flat;
}

Json merge_schemas(const Json& older, const Json& newer, std::vector<Widening>& widenings) {
  if (older == newer) return older;
  return Merger(widenings).merge(inline_references(older), inline_references(newer), "");
}

std::vector<std::string> properties_where(const Json& schema,
                                          const std::function<bool(const Json&)>& test) {
  std::vector<std::string> names;
  const Json flat = flatten_schema(inline_references(schema));
  for (const auto& [name, property] : flat["properties"].members()) {
    if (test(property)) names.push_back(name);
  }
  return names;
}

std::optional<Json> unchanged_choice(const Json& older, const Json& newer) {
  const bool is_new = TypeSet(older).is_only_null();
  if (!is_choice(is_new ? newer : older)) return std::nullopt;
  Json kept = is_new ? newer : older;
  Json other = is_new ? older : newer;
  const auto are_alike = [&] { return without_annotations(kept) == without_annotations(other); };
  if (are_alike()) return kept;
  const bool is_unchanged =
      admit_null(kept) && (TypeSet(other).is_only_null() || (admit_null(other) && are_alike()));
  return is_unchanged ? std::optional(std::move(kept)) : std::nullopt;
}

void add_properties(Json& schema, const Json& properties) {
  if (schema.contains("$ref")) schema = inline_references(schema);
  Json all = schema["properties"].is_object() ? schema["properties"] : Json::object();
  for (const auto& [name, property] : properties.members()) all.set(name, property);
  schema.set("properties", std::move(all));
  schema.erase("maxProperties");
}

}  // namespace singerlake
