#include "singerlake/singer/schema_constraints.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/singer/schema_refs.hpp"
#include "singerlake/singer/schema_types.hpp"

namespace singerlake {
namespace {

using Keywords = std::initializer_list<std::string_view>;

bool is_lower_bound(std::string_view keyword) {
  return is_one_of(keyword,
                   {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"});
}

bool is_upper_bound(std::string_view keyword) {
  return is_one_of(keyword,
                   {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"});
}

// Some keywords take their meaning from their neighbours, and hold only if those are unchanged.
bool neighbours_agree(std::string_view keyword, const Json& a, const Json& b) {
  const auto agree_on = [&](Keywords keywords) {
    return std::ranges::all_of(keywords, [&](auto other) { return a[other] == b[other]; });
  };
  if (is_one_of(keyword, {"if", "then", "else"})) return agree_on({"if", "then", "else"});
  if (is_one_of(keyword, {"contains", "minContains", "maxContains"})) {
    return agree_on({"contains", "minContains"});
  }
  if (keyword == "exclusiveMinimum" && a[keyword].is_boolean()) return agree_on({"minimum"});
  if (keyword == "exclusiveMaximum" && a[keyword].is_boolean()) return agree_on({"maximum"});
  return !keyword.starts_with("unevaluated");
}

std::optional<Json> widen(std::string_view keyword, const Json& a, const Json& b) {
  const Json& left = a[keyword];
  const Json& right = b[keyword];
  if (!b.contains(keyword) || !neighbours_agree(keyword, a, b)) return std::nullopt;
  if (left == right) return left;
  if (!left.is_number() || !right.is_number()) return std::nullopt;

  const auto order = json::compare_numbers(left.text(), right.text());
  if (order == std::partial_ordering::unordered) return std::nullopt;
  if (std::is_eq(order)) return left;
  if (is_lower_bound(keyword)) return std::is_lt(order) ? left : right;
  if (is_upper_bound(keyword)) return std::is_gt(order) ? left : right;
  return std::nullopt;
}

// Every value that the schema accepts, where it lists them.
std::optional<std::vector<Json>> listed_values(const Json& schema) {
  if (const Json* only = schema.find("const")) return std::vector{*only};
  if (schema["enum"].is_array()) return schema["enum"].items();
  if (TypeSet(schema).is_only_null()) return std::vector{Json()};
  return std::nullopt;
}

void merge_listed_values(const Json& a, const Json& b, Json& merged) {
  auto values = listed_values(a);
  const auto more = listed_values(b);
  if (!values || !more || (TypeSet(a).is_only_null() && TypeSet(b).is_only_null())) return;
  for (const Json& value : *more) {
    if (std::ranges::find(*values, value) == values->end()) values->push_back(value);
  }
  merged.set("enum", Json::array(std::move(*values)));
}

// Keywords that can refuse a null, whatever `type` says.
bool applies_to_null(std::string_view keyword) {
  return is_one_of(keyword, {"not", "if", "then", "else", "$ref"});
}

}  // namespace

bool is_structural(std::string_view keyword) {
  return is_one_of(keyword, {"type", "properties", "patternProperties", "additionalProperties",
                             "required", "items", "prefixItems", "additionalItems"});
}

Json merge_constraints(const Json& a, const Json& b) {
  Json merged = Json::object();
  for (const auto& [own, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
    const bool other_is_null = TypeSet(*other).is_only_null();
    for (const auto& [keyword, value] : own->members()) {
      if (is_structural(keyword) || keyword == "enum" || keyword == "const" ||
          merged.contains(keyword)) {
        continue;
      }
      if (is_annotation(keyword) || (other_is_null && !applies_to_null(keyword))) {
        merged.set(keyword, value);
      } else if (auto widened = widen(keyword, *own, *other)) {
        merged.set(keyword, std::move(*widened));
      }
    }
  }
  merge_listed_values(a, b, merged);
  return merged;
}

}  // namespace singerlake
