#include "singerlake/singer/schema_diff.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/singer/schema_constraints.hpp"
#include "singerlake/singer/schema_merge.hpp"
#include "singerlake/singer/schema_refs.hpp"
#include "singerlake/singer/schema_types.hpp"

namespace singerlake {
namespace {

// 0 is the same name in another style. Nothing is too unlike.
std::optional<std::size_t> unlikeness(const std::string& a, const std::string& b) {
  auto [shorter, longer] = std::pair(letters_of(a), letters_of(b));
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  if (shorter.empty() || longer.size() > 200) return std::nullopt;
  const std::size_t distance = edit_distance(shorter, longer);
  const bool is_slip = distance == 1 && shorter.size() >= 5 && !is_digit(longer.back());
  const bool is_part =
      shorter.size() >= 3 && (longer.starts_with(shorter) || longer.ends_with(shorter));
  return is_part || distance == 0 || is_slip ? std::optional(distance) : std::nullopt;
}

std::string text_or_none(const Json* value) {
  return value == nullptr ? "none" : excerpt(to_string(*value));
}

bool outgrows_column(const Json& older, const Json& newer) {
  const std::string size = column_size_of(older);
  std::vector<Widening> ignored;
  return !size.empty() && size != column_size_of(merge_schemas(older, newer, ignored));
}

class Differ {
 public:
  explicit Differ(const Coexistence& coexist) : coexist_(coexist) {}

  void compare(const Json& older, const Json& newer, const Json& earlier, const std::string& path) {
    if (older == newer) return;
    const Json a = flatten_schema(older);
    const Json b = flatten_schema(newer);
    if (!path.empty() && !compare_types(a, b, path)) return;
    compare_constraints(a, b, path);
    const Json before = flatten_schema(earlier);
    compare_properties(a["properties"], b["properties"], before["properties"],
                       path.empty() ? path : path + '.');
    if (a.contains("items") || b.contains("items"))
      compare(a["items"], b["items"], before["items"], path + "[]");
  }

  std::vector<SchemaChange> changes;

 private:
  // Returns whether the two are still worth comparing further.
  bool compare_types(const Json& a, const Json& b, const std::string& path) {
    const TypeSet from(a);
    const TypeSet to(b);
    if (!from.same_apart_from_null(to)) {
      const TypeSet both = from.joined_with(to);
      const ChangeClass change_class = both.same_apart_from_null(from) ? ChangeClass::compatible
                                       : both.same_apart_from_null(to) ? ChangeClass::widening
                                                                       : ChangeClass::breaking;
      changes.push_back({change_class, "type", path, from.describe() + " to " + to.describe()});
      return change_class != ChangeClass::breaking && !from.is_any() && !to.is_any();
    }
    if (from.admits("null") != to.admits("null")) {
      changes.push_back({ChangeClass::compatible, "constraint", path,
                         to.admits("null") ? "may now be null" : "may no longer be null"});
    }
    if (a["format"] != b["format"]) {
      changes.push_back({a.contains("format") ? ChangeClass::widening : ChangeClass::compatible,
                         "format", path,
                         fmt::format("format {} to {}", text_or_none(a.find("format")),
                                     text_or_none(b.find("format")))});
    }
    return true;
  }

  void compare_constraints(const Json& a, const Json& b, const std::string& path) {
    const bool outgrows = outgrows_column(a, b);
    std::set<std::string> keywords;
    for (const Json* version : {&a, &b}) {
      for (const auto& member : version->members()) keywords.insert(member.key);
    }
    for (const std::string& keyword : keywords) {
      if (a[keyword] == b[keyword] || is_annotation(keyword) ||
          is_one_of(keyword, {"type", "format", "properties", "items"}))
        continue;
      changes.push_back(
          {outgrows && is_one_of(keyword, {"minimum", "maximum", "precision", "scale"})
               ? ChangeClass::widening
               : ChangeClass::compatible,
           "constraint", path,
           fmt::format("{} {} to {}", keyword, text_or_none(a.find(keyword)),
                       text_or_none(b.find(keyword)))});
    }
  }

  void compare_properties(const Json& a, const Json& b, const Json& earlier,
                          const std::string& prefix) {
    std::vector<const Json::Member*> added;
    for (const auto& member : b.members()) {
      if (!a.contains(member.key)) added.push_back(&member);
    }
    for (const auto& [name, older] : a.members()) {
      if (const Json* newer = b.find(name)) {
        compare(older, *newer, earlier[name], prefix + name);
      } else if (const Json::Member* successor =
                     take_successor(name, older, prefix.empty(), added)) {
        changes.push_back({ChangeClass::compatible, "renamed", prefix + name,
                           "likely renamed to " + successor->key,
                           prefix.empty() ? successor->key : ""});
      } else {
        changes.push_back({ChangeClass::compatible, "dropped", prefix + name, "dropped"});
      }
    }
    for (const Json::Member* member : added) {
      const std::string path = prefix + member->key;
      changes.push_back({ChangeClass::compatible, "added", path,
                         "added, as " + TypeSet(flatten_schema(member->value)).describe()});
      const Json* once = earlier.find(member->key);
      if (once != nullptr && !is_of_same_type(*once, member->value)) {
        compare_types(flatten_schema(*once), flatten_schema(member->value), path);
      }
    }
  }

  static bool is_of_same_type(const Json& a, const Json& b) {
    return TypeSet(flatten_schema(a)).same_apart_from_null(TypeSet(flatten_schema(b)));
  }

  // Of the properties of its type that appear as it vanishes, the one with the same name in another
  // style, or else the only one with a like name: several would be a split.
  const Json::Member* take_successor(const std::string& name, const Json& schema, bool is_top_level,
                                     std::vector<const Json::Member*>& added) const {
    std::multimap<std::size_t, const Json::Member*> likely;
    for (const Json::Member* candidate : added) {
      const auto distance = unlikeness(name, candidate->key);
      if (distance && is_of_same_type(schema, candidate->value) &&
          !(is_top_level && coexist_(name, candidate->key)))
        likely.emplace(*distance, candidate);
    }
    if (likely.size() != 1 && !likely.contains(0)) return nullptr;
    std::erase(added, likely.begin()->second);
    return likely.begin()->second;
  }

  const Coexistence& coexist_;
};

}  // namespace

std::string_view to_string(ChangeClass change_class) {
  constexpr std::array names{"compatible", "widening", "breaking"};
  return names.at(static_cast<std::size_t>(change_class));
}

std::vector<SchemaChange> changes_between(const SchemaMessage& older, const SchemaMessage& newer,
                                          const Json& earlier, const Coexistence& coexist) {
  Differ differ(coexist);
  if (!std::ranges::is_permutation(older.keys, newer.keys)) {
    differ.changes.push_back({ChangeClass::breaking, "key", "",
                              fmt::format("key [{}] to [{}]", list_for_people(older.keys),
                                          list_for_people(newer.keys))});
  }
  differ.compare(inline_references(older.schema()), inline_references(newer.schema()),
                 inline_references(earlier), "");
  return std::move(differ.changes);
}

}  // namespace singerlake
