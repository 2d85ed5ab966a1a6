#include "singerlake/singer/schema_choice.hpp"

#include <algorithm>

#include "singerlake/singer/schema_refs.hpp"
#include "singerlake/singer/schema_types.hpp"

namespace singerlake {
namespace {

Json without_annotations(Json schema) {
  std::erase_if(schema.members(), [](const Json::Member& each) { return is_annotation(each.key); });
  return schema;
}

struct Choice {
  std::string keyword;
  std::vector<Json> branches;  // Without annotations, and without the one for null.
  bool is_nullable = false;
};

std::optional<Choice> choice_in(const Json& schema) {
  const char* keyword = schema.contains("anyOf") ? "anyOf" : "oneOf";
  if (schema[keyword].items().empty() || without_annotations(schema).members().size() != 1)
    return std::nullopt;
  Choice choice{keyword};
  for (const Json& branch : schema[keyword].items()) {
    const TypeSet types(branch);
    if (types.is_any()) return std::nullopt;
    choice.is_nullable |= types.admits("null");
    if (!types.is_only_null()) choice.branches.push_back(without_annotations(branch));
  }
  return choice;
}

}  // namespace

std::optional<Json> unchanged_choice(const Json& older, const Json& newer) {
  for (const auto& [own, other] : {std::pair{&older, &newer}, std::pair{&newer, &older}}) {
    const auto choice = choice_in(*own);
    if (!choice) continue;
    const auto twin = choice_in(*other);
    const bool is_same =
        twin && twin->keyword == choice->keyword && twin->branches == choice->branches;
    if (!is_same && !TypeSet(*other).is_only_null()) continue;
    Json kept = *own;
    if (!choice->is_nullable && (!twin || twin->is_nullable)) {
      kept.find(choice->keyword)->items().push_back(Json::object({{"type", Json::string("null")}}));
    }
    return kept;
  }
  return std::nullopt;
}

}  // namespace singerlake
