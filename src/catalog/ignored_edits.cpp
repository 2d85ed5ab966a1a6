#include "singerlake/catalog/ignored_edits.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/catalog/fingerprint.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

using Sentences = std::vector<std::string>;

bool is_mark(const Json& value, std::string_view mark) {
  return equals_ignoring_case(value.text(), mark);
}

// An entry's members are spelled with underscores (replication_method) and its metadata with
// hyphens (replication-method), so users mix them up.
void find_misspelled_names(const Json& object, std::initializer_list<std::string_view> names,
                           std::string_view place, Sentences& found) {
  const auto stem_of = [](std::string_view name) {
    const std::string letters = letters_of(name);
    return letters == "select" ? "selected"
                               : letters.substr(letters.starts_with("tablekey") ? 5 : 0);
  };
  for (const auto& [written, value] : object.members()) {
    for (const std::string_view name : names) {
      if (written == name || stem_of(written) != stem_of(name) || value.is_null() ||
          value == object[name])
        continue;
      found.push_back(fmt::format(R"(has "{}" {}, which is ignored; write "{}")", excerpt(written),
                                  place, name));
    }
  }
}

bool is_sound_breadcrumb(const std::vector<Json>& steps) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].text() != "items" && (steps[i].text() != "properties" || ++i == steps.size()))
      return false;
  }
  return true;
}

void find_in_own_metadata(const Json& entry, const Json& own, const CatalogStream& stream,
                          Sentences& found) {
  find_misspelled_names(own, {"table-key-properties", "replication-method"}, "in its metadata",
                        found);
  const Json& other_keys = entry["key_properties"];
  if (stream.edited_keys && !other_keys.is_null() &&
      key_names_in(other_keys) != *stream.edited_keys && !key_names_in(other_keys).empty() &&
      fingerprint_of(Json::strings(key_names_in(other_keys))) != own[key_fingerprint_key].text()) {
    found.emplace_back(
        "has two different keys, and key_properties is ignored; write the key in "
        "table-key-properties");
  }
  if (is_mark(entry["replication_method"], "FULL_TABLE") && !stream.is_full_table) {
    found.emplace_back(
        R"(has a replication_method that its metadata overrules; set "replication-method" there)");
  }
}

void find_within(const Selection& parent, const Json& listed, const Json& stored,
                 const std::string& prefix, Sentences& found) {
  const Json declared = flatten_schema(listed);
  const Json in_lake = flatten_schema(stored);
  for (const Selection& property : parent.properties) {
    const std::string path = prefix + property.name;
    const bool is_listed = declared["properties"].contains(property.name);
    const bool is_stored = in_lake["properties"].contains(property.name);
    if (property.kept && property.is_deselected) {
      found.push_back(fmt::format(
          R"(sends '{}', though it is deselected, because its inclusion is automatic; to leave it out, set "inclusion": "available")",
          path));
    } else if (property.kept && is_stored && !is_listed && declared.contains("properties")) {
      found.push_back(fmt::format(
          R"(sends '{}', though the catalog's schema lacks it; to leave it out, set "selected": false in its metadata)",
          path));
    } else if (!property.kept && !is_stored && !is_listed &&
               !in_lake["properties"].members().empty()) {
      found.push_back(fmt::format("has no property '{}' to deselect; check the breadcrumb", path));
    }
    if (property.kept && (!property.properties.empty() || !property.items.empty())) {
      find_within(property, declared["properties"][property.name],
                  in_lake["properties"][property.name], path + '.', found);
    }
  }
  for (const Selection& items : parent.items)
    find_within(items, declared["items"], in_lake["items"], prefix, found);
}

}  // namespace

std::vector<std::string> ignored_parts_of(const Json& entry, const CatalogStream& stream) {
  Sentences found;
  for (const Json* mark : {&entry["selected"], &entry["schema"]["selected"]}) {
    if (is_mark(*mark, stream.selected ? "false" : "true")) {
      found.emplace_back(
          R"(has a "selected" that another one overrules; set it in the metadata with the empty breadcrumb)");
    }
  }
  Json own;
  for (const Json& item : entry["metadata"].items()) {
    if (item["breadcrumb"].items().empty()) own = item["metadata"];
    find_misspelled_names(item["metadata"], {"selected"}, "in its metadata", found);
    if (is_mark(item["metadata"]["selected"], "false") &&
        !is_sound_breadcrumb(item["breadcrumb"].items())) {
      found.push_back(fmt::format(
          R"(has the breadcrumb {}, which matches no property and so deselects nothing; put "properties" before each name)",
          excerpt(to_string(item["breadcrumb"]))));
    }
  }
  if (!entry["metadata"].is_array() && !entry["metadata"].members().empty()) {
    found.emplace_back(
        R"(has metadata that is ignored because it is not a list; write [{"breadcrumb": [], "metadata": {...}}])");
  }
  if (!stream.selected) return found;

  find_misspelled_names(entry, {"key_properties", "replication_method"}, "outside its metadata",
                        found);
  find_in_own_metadata(entry, own, stream, found);
  if (!entry["replication_key"].text().empty() || !own["replication-key"].text().empty()) {
    found.emplace_back(
        "has a replication key, which is ignored, since a replay goes by time_extracted; to choose "
        "the records, set start_date and end_date");
  }
  return found;
}

std::vector<std::string> ignored_deselections(const CatalogStream& stream, const Json& lake_schema,
                                              const std::vector<std::string>& keys,
                                              bool checks_whole_catalog) {
  const Json stored = inline_references(lake_schema);
  Sentences found;
  Selection others;
  const auto take = [&](const Selection& property) {
    if (std::ranges::count(keys, property.name) == 0) return others.properties.push_back(property);
    if (!property.is_deselected) return;
    found.push_back(
        fmt::format("sends '{}', though it is deselected, because it is a key; to leave it out, "
                    "give another key in table-key-properties",
                    property.name));
  };
  if (checks_whole_catalog) {
    std::ranges::for_each(stream.selection.properties, take);
    others.items = stream.selection.items;
  } else {
    const Json flat = flatten_schema(stored);
    for (const Json::Member& member : flat["properties"].members()) {
      if (const Selection* property = stream.selection.find(member.key)) take(*property);
    }
  }
  find_within(others, stream.schema, stored, "", found);
  return found;
}

}  // namespace singerlake
