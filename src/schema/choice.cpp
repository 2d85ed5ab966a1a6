#include "singerlake/schema/choice.hpp"

#include <algorithm>

#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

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

// Returns false, and may leave the work half done, if that takes more than adding to lists.
bool admit_null(Json& schema) {
  if (may_refuse_null(schema)) return false;
  const Json only_null = Json::object({{"type", Json::string("null")}});
  if (const TypeSet types(schema); !types.admits("null")) {
    schema.set("type", types.joined_with(TypeSet(only_null)).to_json());
  }
  // Null must match no more than one of these.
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

}  // namespace singerlake
