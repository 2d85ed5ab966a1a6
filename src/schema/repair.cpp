#include "singerlake/schema/repair.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/constraints.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/pattern.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// The functions below return the corrected value of a keyword, or nullopt if the keyword must be
// removed.
using Repaired = std::optional<Json>;

Repaired kept_if(bool is_sound, const Json& value) {
  return is_sound ? Repaired(value) : std::nullopt;
}

Repaired as_distinct_names(const Json& value) {
  if (!value.is_array()) return std::nullopt;
  std::set<std::string> seen;
  Json names = value;
  std::erase_if(names.items(), [&](const Json& name) {
    return !name.is_string() || !seen.insert(name.text()).second;
  });
  return names;
}

Repaired as_type(const Json& value) {
  Json names = value.is_array() ? value : Json::array({value});
  for (Json& name : names.items()) {
    name = Json::string(name.is_null() && value.is_array() ? "null" : to_lower(name.text()));
    if (!is_type_name(name.text())) return std::nullopt;
  }
  if (names.items().empty()) return std::nullopt;
  return value.is_array() ? as_distinct_names(names) : names.items().front();
}

// Some taps write a type's name where its schema belongs.
Json as_schema(const Json& value) {
  if (value.is_object() || value.is_boolean()) return value;
  const Repaired type = as_type(value);
  return type ? Json::object({{"type", *type}}) : Json::object();
}

Repaired as_schemas(Json value, bool is_by_name) {
  if (is_by_name ? !value.is_object() : value.items().empty()) return std::nullopt;
  for (Json& item : value.items()) item = as_schema(item);
  for (auto& member : value.edit_members()) member.value = as_schema(member.value);
  return value;
}

Repaired as_count(const Json& value) {
  if (value.is_number() && is_all_digits(value.text())) return value;
  const auto count = value.as_integer();
  return count >= 0 ? Repaired(Json::integer(count.value_or(0))) : std::nullopt;
}

Repaired repaired_value(const std::string& keyword, const Json& value) {
  if (keyword == "type") return as_type(value);
  if (keyword == "required") return as_distinct_names(value);
  if (keyword == "pattern")
    return kept_if(value.is_string() && !Pattern::is_refused_by_python(value.text()), value);
  if (keyword == "multipleOf")
    return kept_if(value.is_number() && std::is_gt(json::compare_numbers(value.text(), "0")),
                   value);
  if (is_one_of(keyword, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}))
    return kept_if(value.is_number(), value);
  if (is_one_of(keyword, {"minLength", "maxLength", "minItems", "maxItems", "minContains",
                          "maxContains", "minProperties", "maxProperties"}))
    return as_count(value);
  if (is_one_of(keyword, {"title", "description", "format", "contentEncoding", "contentMediaType",
                          "$comment", "$schema", "$ref"}))
    return kept_if(value.is_string(), value);
  if (keyword == "$id")
    return kept_if(value.is_string() && std::min(value.text().find('#'), value.text().size()) + 1 >=
                                            value.text().size(),
                   value);
  if (keyword == "x-sql-datatype")
    return kept_if(value.items().empty() && value.members().empty(), value);
  if (is_one_of(keyword, {"uniqueItems", "deprecated", "readOnly", "writeOnly"}))
    return kept_if(value.is_boolean(), value);
  if (is_one_of(keyword, {"enum", "examples"})) return kept_if(value.is_array(), value);
  if (is_one_of(keyword, {"dependencies", "dependentRequired"}))
    return kept_if(value.is_object(), value);
  if (is_one_of(keyword,
                {"properties", "patternProperties", "dependentSchemas", "definitions", "$defs"}))
    return as_schemas(value, true);
  if (is_one_of(keyword, {"allOf", "anyOf", "oneOf", "prefixItems"}))
    return as_schemas(value, false);
  if (is_one_of(keyword, {"not", "if"}))
    return kept_if(value.is_object() || value.is_boolean(), value);
  const bool is_schema =
      is_one_of(keyword, {"items", "additionalProperties", "propertyNames", "contains", "then",
                          "else", "unevaluatedItems", "unevaluatedProperties"});
  return is_schema ? as_schema(value) : value;
}

class SchemaRepairer {
 public:
  explicit SchemaRepairer(Json original) : original_(std::move(original)) {}

  void repair_record(Json& schema) {
    // Targets look for columns only in the top-level `properties`.
    if (!schema.contains("properties")) {
      Json flat = flatten_schema(inline_references(schema));
      if (flat.contains("properties")) {
        flaws.push_back({"", "its properties lie behind $ref, allOf, anyOf or oneOf"});
        schema = std::move(flat);
      }
    }
    repair(schema, "");
    if (Json* properties = schema.find("properties")) {
      for (auto& [name, property] : properties->edit_members()) repair_column(property, name);
    }
  }

  std::vector<SchemaFlaw> flaws;

 private:
  void repair(Json& schema, const std::string& path) {
    if (!schema.is_object()) return;
    respell_draft4_bounds(schema, path);
    respell_tuple(schema, path);
    drop_broken_reference(schema, path);

    std::vector<Json::Member> kept;
    for (const auto& [keyword, value] : schema.members()) {
      Repaired repaired = repaired_value(keyword, value);
      if (repaired != value) note(path, keyword, first_difference(value, repaired));
      if (repaired) kept.push_back({keyword, std::move(*repaired)});
    }
    schema = Json::object(std::move(kept));

    for (auto& [keyword, value] : schema.edit_members()) {
      if (keyword != "properties") continue;
      for (auto& [name, property] : value.edit_members())
        repair(property, path.empty() ? name : fmt::format("{}.{}", path, name));
    }
    for_each_subschema(schema, [&](std::string_view keyword, Json& part) {
      if (keyword != "properties") repair(part, keyword == "items" ? path + "[]" : path);
    });
  }

  // Draft 4 writes "maximum": 100 with "exclusiveMaximum": true, where later drafts write
  // "exclusiveMaximum": 100. We keep the plain bound beside the new one, because targets use it to
  // pick the size of an integer column.
  void respell_draft4_bounds(Json& schema, const std::string& path) {
    for (const auto& [plain, exclusive] :
         {std::pair{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}}) {
      if (!schema[exclusive].is_true() || !schema[plain].is_number()) continue;
      note(path, exclusive, schema[exclusive]);
      schema.set(exclusive, schema[plain]);
    }
  }

  void respell_tuple(Json& schema, const std::string& path) {
    if (!schema["items"].is_array()) return;
    note(path, "items", schema["items"]);
    if (!schema["items"].items().empty()) schema.set("prefixItems", schema["items"]);
    schema.erase("items");
    if (schema.contains("additionalItems")) schema.set("items", schema["additionalItems"]);
    schema.erase("additionalItems");
  }

  void drop_broken_reference(Json& schema, const std::string& path) {
    const Json& reference = schema["$ref"];
    if (!reference.is_string() || resolve_reference(original_, reference.text()) != nullptr) return;
    flaws.push_back(
        {path, "$ref " + excerpt(to_string(reference)) + " leads to no part of this schema"});
    schema.erase("$ref");
  }

  // The draft allows true and false as schemas, but a target cannot pick a column for them.
  void repair_column(Json& property, const std::string& name) {
    if (property.is_boolean()) {
      note(name, "the schema", property);
      property = property.is_true() ? Json::object() : Json::object({{"not", Json::object()}});
    }
    const auto precision = property["precision"].as_integer();
    if (property["format"].text() == "x-singer.decimal" && precision &&
        (*precision < 1 || *precision > greatest_precision)) {
      note(name, "precision", property["precision"]);
      property.erase("precision");
      property.erase("scale");
    }
    if (Json* branches = property.find("anyOf")) {
      for (Json& branch : branches->items()) repair_column(branch, name);
    }
  }

  // Returns the first member that the repair changed, so that a message about a long list of
  // properties shows the wrong one. If there is no such member, returns the whole value.
  static Json first_difference(const Json& value, const Repaired& repaired) {
    for (std::size_t i = 0;
         repaired && i < std::min(value.members().size(), repaired->members().size()); ++i) {
      if (value.members()[i].value != repaired->members()[i].value)
        return Json::object({value.members()[i]});
    }
    return value;
  }

  void note(const std::string& path, std::string_view keyword, const Json& value) {
    flaws.push_back({path, fmt::format("{} is {}", keyword, excerpt(to_string(value)))});
  }

  const Json original_;
};

void admit_null_value(Json& schema) {
  if (Json* type = schema.find("type"); type != nullptr && !TypeSet(schema).admits("null")) {
    if (type->is_string()) *type = Json::array({*type});
    type->items().push_back(Json::string("null"));
  }
  if (Json* listed = schema.find("enum");
      listed != nullptr && std::ranges::count(listed->items(), Json()) == 0) {
    listed->items().emplace_back();
  }
}

void loosen_values(Json& schema) {
  if (schema.contains("oneOf") && !schema.contains("anyOf")) {  // Null will fit several branches.
    std::vector<Json::Member> members = schema.members();
    std::ranges::find(members, "oneOf", &Json::Member::key)->key = "anyOf";
    schema = Json::object(std::move(members));
  }
  for_each_subschema(schema, [](std::string_view keyword, Json& part) {
    if (is_one_of(keyword, {"not", "if", "oneOf", "propertyNames"})) return;
    admit_null_value(part);
    if (has_too_fine_a_multiple(part)) part.erase("multipleOf");
    // With a time format, targets would try to parse even the values that are not strings.
    const TypeSet types(part);
    if (is_time_format(part["format"].text()) && !types.is_any() && types.admits("string") &&
        types.describe() != "string") {
      part.erase("format");
    }
    loosen_values(part);
  });
}

}  // namespace

std::vector<SchemaFlaw> repair_schema(Json& schema) {
  SchemaRepairer repairer(schema);
  repairer.repair_record(schema);
  return std::move(repairer.flaws);
}

void sanitize_schema(Json& schema) {
  repair_schema(schema);
  loosen_values(schema);
}

}  // namespace singerlake
