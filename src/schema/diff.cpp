#include "singerlake/schema/diff.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/constraints.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// Returns the edit distance between two names, or nullopt if they are too different to be a rename.
// A rename is a change of style ("userId" to "user_id", at distance 0), a corrected letter
// ("adress" to "address"), or a longer or shorter form ("email" to "email_address").
std::optional<std::size_t> rename_distance(const std::string& a, const std::string& b) {
  auto [shorter, longer] = std::pair(letters_of(a), letters_of(b));
  if (shorter.size() > longer.size()) std::swap(shorter, longer);
  if (shorter.empty() || longer.size() > 200) return std::nullopt;
  const std::size_t distance = edit_distance(shorter, longer);
  const bool is_typo = distance == 1 && shorter.size() >= 5 && !is_digit(longer.back());
  const bool is_part =
      shorter.size() >= 3 && (longer.starts_with(shorter) || longer.ends_with(shorter));
  return is_part || distance == 0 || is_typo ? std::optional(distance) : std::nullopt;
}

std::string text_of(const Json* value) {
  return value == nullptr ? "none" : to_string(*value, JsonStyle::by_value);
}

// Returns "<older> to <newer>". For long values, it shows the part where they start to differ.
std::string from_to(const Json* older, const Json* newer) {
  const auto written = [](const Json* value) {
    return value == nullptr ? "none" : to_string(*value, JsonStyle::canonical);
  };
  const std::string a = written(older);
  const std::string b = written(newer);
  const std::size_t shared = std::ranges::mismatch(a, b).in1 - a.begin();
  const std::size_t skipped = shared > 40 ? first_bytes(a, shared - 20).size() : 0;
  return fmt::format("{0}{1} to {0}{2}", skipped > 0 ? "..." : "", excerpt(a.substr(skipped)),
                     excerpt(b.substr(skipped)));
}

// Returns the items of `list` that `other` lacks, as JSON text.
std::vector<std::string> items_missing_from(const Json& other, const Json& list) {
  std::set<std::string> known;
  for (const Json& item : other.items()) known.insert(text_of(&item));
  std::vector<std::string> missing;
  for (const Json& item : list.items()) {
    if (known.insert(text_of(&item)).second) missing.push_back(excerpt(to_string(item)));
  }
  return missing;
}

// Returns an empty string if the lists differ only in their order.
std::string gains_and_losses(const Json& older, const Json& newer) {
  const std::string gained = list_for_people(items_missing_from(older, newer));
  const std::string lost = list_for_people(items_missing_from(newer, older));
  return (gained.empty() ? "" : "gains " + gained) +
         (gained.empty() || lost.empty() ? "" : ", and ") + (lost.empty() ? "" : "loses " + lost);
}

bool outgrows_column(const Json& older, const Json& newer) {
  const std::string size = column_size_of(older);
  std::vector<Widening> ignored;
  return !size.empty() && size != column_size_of(merge_schemas(older, newer, ignored));
}

Json with_keyword_of(const Json& source, const std::string& keyword, Json schema) {
  schema.erase(keyword);
  if (source.contains(keyword)) schema.set(keyword, source[keyword]);
  return schema;
}

// Returns the branches other than null, if there are several. Flattening loses the differences
// between such branches. It loses nothing if there is only one.
std::vector<Json> branches_that_flatten_badly(const Json& schema, const char* keyword) {
  std::vector<Json> branches = schema[keyword].items();
  std::erase_if(branches, [](const Json& branch) { return TypeSet(branch).is_only_null(); });
  return branches.size() > 1 ? branches : std::vector<Json>();
}

std::string within(const std::string& path, const std::string& name) {
  return path.empty() ? name : path + '.' + name;
}

class Differ {
 public:
  // The three schemas describe whole records, and are passed as written, because that is how a
  // target reads them.
  Differ(const Json& older, const Json& newer, const Json& earlier, const Coexistence& coexist,
         const ColumnComparison& compare_columns)
      : older_(older),
        newer_(newer),
        earlier_(earlier),
        coexist_(coexist),
        compare_columns_(compare_columns) {}

  // `is_record` is true only at the top.
  void compare(const Json& older, const Json& newer, const Json& earlier, const std::string& path,
               bool is_record = false) {
    if (older == newer && !is_record) return;
    const std::size_t count_before = changes.size();
    const Json a = flatten_schema(older);
    const Json b = flatten_schema(newer);
    if ((older == Json::boolean(false)) != (newer == Json::boolean(false))) {
      return add(
          ChangeClass::compatible, "constraint", path,
          newer.is_boolean() && !newer.is_true() ? "is no longer allowed" : "is now allowed");
    }
    const bool is_replaced = compare_types(a, b, path, is_record);
    compare_formats(a, b, path);
    if (is_replaced) return;

    compare_constraints(a, b, path);
    const Json before = flatten_schema(earlier);
    compare_properties(a["properties"], b["properties"], before["properties"], path, is_record);
    if (!a["items"].is_array() && !b["items"].is_array())
      compare(a["items"], b["items"], before["items"], path + "[]");
    if (changes.size() == count_before) compare_branches(older, newer, path);
  }

  std::vector<SchemaChange> changes;

 private:
  void add(ChangeClass change_class, const char* kind, const std::string& path,
           std::string description) {
    changes.push_back({change_class, kind, path, std::move(description)});
  }

  // Returns whether the type was replaced by an incompatible one. The other keywords then describe
  // different values, and are not worth comparing.
  bool compare_types(const Json& a, const Json& b, const std::string& path, bool is_record) {
    const TypeSet from(a);
    const TypeSet to(b);
    ChangeClass change_class = ChangeClass::compatible;
    if (!from.same_apart_from_null(to)) {
      // If the property could only be null, targets gave it a text column, which can hold the new
      // type.
      if (!is_record && !from.includes(to) && !from.is_only_null())
        change_class = to.includes(from) ? ChangeClass::widening : ChangeClass::breaking;
      add(change_class, "type", path, from.describe() + " to " + to.describe());
    }
    if (!from.is_any() && !to.is_any() && from.admits("null") != to.admits("null")) {
      add(ChangeClass::compatible, "constraint", path,
          to.admits("null") ? "may now be null" : "may no longer be null");
    }
    return change_class == ChangeClass::breaking;
  }

  void compare_formats(const Json& a, const Json& b, const std::string& path) {
    if (a["format"] == b["format"]) return;
    add(a["format"].is_string() && !TypeSet(b).is_only_null() ? ChangeClass::widening
                                                              : ChangeClass::compatible,
        "format", path, "format " + from_to(a.find("format"), b.find("format")));
  }

  void compare_constraints(const Json& a, const Json& b, const std::string& path) {
    std::set<std::string> keywords;
    for (const Json* version : {&a, &b}) {
      for (const auto& member : version->members()) keywords.insert(member.key);
    }
    const bool outgrows = outgrows_column(a, b);
    for (const std::string& keyword : keywords) {
      const bool is_tuple = keyword == "items" && (a[keyword].is_array() || b[keyword].is_array());
      if ((is_one_of(keyword, {"type", "format", "properties", "items"}) && !is_tuple) ||
          text_of(a.find(keyword)) == text_of(b.find(keyword)))
        continue;

      const bool is_set = keyword == "required" ||
                          (keyword == "enum" && a.contains(keyword) && b.contains(keyword));
      const bool has_lists = !a[keyword].is_boolean() && !b[keyword].is_boolean();
      const std::string difference = is_set && has_lists
                                         ? gains_and_losses(a[keyword], b[keyword])
                                         : from_to(a.find(keyword), b.find(keyword));
      if (difference.empty()) continue;
      const bool is_the_cause = outgrows && outgrows_column(a, with_keyword_of(b, keyword, a));
      add(is_the_cause ? ChangeClass::widening : ChangeClass::compatible, "constraint", path,
          fmt::format("{} {}", keyword, difference));
    }
  }

  void compare_branches(const Json& older, const Json& newer, const std::string& path) {
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
      const Json a = Json::array(branches_that_flatten_badly(older, keyword));
      const Json b = Json::array(branches_that_flatten_badly(newer, keyword));
      const auto says_more_than_a_type = [](const Json& branch) {
        return branch.members().size() > 1;
      };
      if (std::ranges::none_of(a.items(), says_more_than_a_type) &&
          std::ranges::none_of(b.items(), says_more_than_a_type))
        continue;
      if (std::ranges::is_permutation(a.items(), b.items())) continue;
      if (a.items().size() != b.items().size()) {
        add(ChangeClass::compatible, "constraint", path,
            fmt::format("{} {}", keyword, from_to(older.find(keyword), newer.find(keyword))));
        continue;
      }
      const std::size_t first = changes.size();
      for (std::size_t i = 0; i < a.items().size(); ++i)
        compare(a.items()[i], b.items()[i], Json(), path);
      // The branches together accept the same types as before.
      for (SchemaChange& change : std::span(changes).subspan(first)) {
        change.change_class = ChangeClass::compatible;
        change.description += fmt::format(", in a branch of {}", keyword);
      }
    }
  }

  void compare_properties(const Json& a, const Json& b, const Json& earlier,
                          const std::string& path, bool are_columns) {
    std::vector<const Json::Member*> added;
    for (const auto& member : b.members()) {
      if (!a.contains(member.key)) added.push_back(&member);
    }
    // Each dropped property is compared with each added one. So many are a new table, not renames.
    const std::size_t dropped = a.members().size() + added.size() - b.members().size();
    const bool seeks_renames = dropped * added.size() <= 250'000;
    for (const auto& [name, older] : a.members()) {
      const std::size_t first = changes.size();
      if (const Json* newer = b.find(name)) {
        compare(older, *newer, earlier[name], within(path, name));
        if (are_columns) compare_column(name, older_, first);
      } else if (const Json::Member* successor =
                     seeks_renames ? take_successor(name, older, are_columns, added) : nullptr) {
        changes.push_back({ChangeClass::compatible, "renamed", within(path, name),
                           "likely renamed to " + successor->key,
                           are_columns ? successor->key : ""});
        compare(older, successor->value, Json(), within(path, successor->key));
        // The new name gets a new column, so no existing column has to change.
        for (SchemaChange& change : std::span(changes).subspan(first))
          change.change_class = ChangeClass::compatible;
      } else {
        add(ChangeClass::compatible, "dropped", within(path, name), "dropped");
      }
    }
    for (const Json::Member* member : added)
      compare_added(*member, earlier.find(member->key), path, are_columns);
  }

  // If the property was dropped earlier and now comes back, `once` is the schema that it had.
  // Otherwise `once` is null.
  void compare_added(const Json::Member& member, const Json* once, const std::string& parent,
                     bool is_column) {
    const std::string path = within(parent, member.key);
    add(ChangeClass::compatible, "added", path,
        "added, as " + TypeSet(flatten_schema(member.value)).describe());
    if (once == nullptr) return;
    const std::size_t first = changes.size();
    compare(*once, member.value, Json(), path);
    const auto harmless =
        std::ranges::remove(changes.begin() + static_cast<std::ptrdiff_t>(first), changes.end(),
                            ChangeClass::compatible, &SchemaChange::change_class);
    changes.erase(harmless.begin(), harmless.end());
    if (is_column) compare_column(member.key, earlier_, first);
  }

  // Some changes matter only because they lead to a different column, such as a change of
  // x-sql-datatype or of the order in an anyOf. `first` is the index in `changes` of this
  // property's first change.
  void compare_column(const std::string& name, const Json& older_record, std::size_t first) {
    const auto column =
        compare_columns_(older_record["properties"][name], newer_["properties"][name]);
    if (!column) return;
    const auto own = std::span(changes).subspan(first);
    const ChangeClass change_class =
        column->old_column_holds_new_values ? ChangeClass::compatible : ChangeClass::widening;
    if (std::ranges::any_of(
            own, [&](const SchemaChange& change) { return change.change_class >= change_class; }))
      return;
    if (own.size() == 1) {
      own.front().change_class = change_class;
      own.front().description += ", so " + column->description;
    } else {
      add(change_class, "type", name, column->description);
    }
  }

  static bool is_of_same_type(const Json& a, const Json& b) {
    return TypeSet(flatten_schema(a)).same_apart_from_null(TypeSet(flatten_schema(b)));
  }

  // Finds the likely new name of a dropped property among the `added` properties of the same type,
  // and removes it from `added`. The same name in another style wins. Otherwise there must be
  // exactly one similar name, because several suggest that the property was split. Returns null if
  // there is no such name.
  const Json::Member* take_successor(const std::string& name, const Json& schema, bool is_top_level,
                                     std::vector<const Json::Member*>& added) const {
    std::multimap<std::size_t, const Json::Member*> likely;
    for (const Json::Member* candidate : added) {
      const auto distance = rename_distance(name, candidate->key);
      if (distance && is_of_same_type(schema, candidate->value) &&
          !(is_top_level && coexist_(name, candidate->key)))
        likely.emplace(*distance, candidate);
    }
    if (likely.size() != 1 && !likely.contains(0)) return nullptr;
    std::erase(added, likely.begin()->second);
    return likely.begin()->second;
  }

  const Json& older_;
  const Json& newer_;
  const Json& earlier_;
  const Coexistence& coexist_;
  const ColumnComparison& compare_columns_;
};

}  // namespace

std::string_view to_string(ChangeClass change_class) {
  constexpr std::array names{"compatible", "widening", "breaking"};
  return names.at(static_cast<std::size_t>(change_class));
}

std::vector<SchemaChange> changes_between(KeyedSchema older, KeyedSchema newer, const Json& earlier,
                                          const Coexistence& coexist,
                                          const ColumnComparison& compare_columns) {
  Differ differ(older.schema, newer.schema, earlier, coexist, compare_columns);
  if (!std::ranges::is_permutation(older.keys, newer.keys)) {
    differ.changes.push_back({ChangeClass::breaking, "key", "",
                              fmt::format("key [{}] to [{}]", list_for_people(older.keys),
                                          list_for_people(newer.keys))});
  }
  differ.compare(inline_references(older.schema), inline_references(newer.schema),
                 inline_references(earlier), "", true);
  return std::move(differ.changes);
}

}  // namespace singerlake
