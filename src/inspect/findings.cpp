#include "singerlake/inspect/findings.hpp"

#include <array>

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/inspect/taps.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

constexpr std::size_t most_examples = 3;

struct Description {
  const char* kind;
  const char* title;
  const char* remedy;
  const char* settings = "null";
};

const Description& description_of(Finding finding) {
  constexpr const char* sanitize = R"({"sanitize":true})";
  static constexpr std::array<Description, 33> descriptions{{
      {"unreadable", "File cannot be read", "Make it readable, and verify again."},
      {"damaged", "Damaged chunk",
       "Restore the file, or raise max_errors to skip the whole chunk."},
      {"bad_line", "Bad line",
       "Fix the line, or raise max_errors to skip it. Set dead_letter to keep a copy."},
      {"no_schema_first", "RECORD before any SCHEMA",
       "Put the stream's SCHEMA at the top of the file."},
      {"outside_range", "Record outside the range in its chunk's name",
       "Correct the range in the chunk's name, or make the tap ignore such ranges.",
       R"({"trust_file_names":false})"},
      {"wrong_stream", "Message in another stream's chunk",
       "A replay of only that stream may miss the message. Move it to a chunk in that stream's "
       "folder."},
      {"missing_key", "Record without its key",
       "Fix the record, or give another key with the keys setting."},
      {"invalid_record", "Record that breaks its schema",
       "Fix the record, or loosen the property's schema in the catalog."},
      {"history", "History that does not match the chunks",
       "Restore the file. If a chunk was deleted or changed on purpose, run `singerlake compact "
       "--apply`, which takes it out of the history."},
      {"nul", "NUL in a string", "PostgreSQL cannot store it.", sanitize},
      {"lone_surrogate", "Half a surrogate pair in a string",
       "It is not Unicode, and targets fail on it.", sanitize},
      {"non_finite_number", "NaN or Infinity", "It is not JSON, and some targets fail on it.",
       sanitize},
      {"big_integer", "Integer that needs more than 63 bits",
       "It overflows a bigint. In the catalog, change the property's type to number."},
      {"float_as_integer", "Integer written as a decimal",
       "Targets fail on it. In the catalog, change the property's type to number."},
      {"likely_rename", "Property likely renamed",
       "If it was renamed, its values would land in two columns. The renames setting puts them in "
       "one."},
      {"key_change", "Key changed",
       "A table can have only one key. Use end_date and start_date to load the times before and "
       "after the change separately, or give all versions one key with the keys setting."},
      {"type_replaced", "Type replaced",
       "The merged schema accepts both types, but an existing table will not. Load into a new "
       "table."},
      {"no_properties", "SCHEMA without properties",
       "Targets fail on it. Declare the properties in the catalog."},
      {"name_collision", "Streams that share a table",
       "Targets name a table by what follows the last '-'."},
      {"long_name", "Table name over 63 bytes", "PostgreSQL targets fail on it."},
      {"empty_chunk", "Empty chunk",
       "If the file is left from a failed copy, restore it. Otherwise, remove it."},
      {"invalid_schema", "Schema that targets refuse",
       "Targets built on the Meltano SDK take only JSON Schema 2020-12.", sanitize},
      {"undeclared_key", "Key that the schema does not declare",
       "The table gets no column for it. Declare the property in the catalog, or give another key "
       "with the keys setting."},
      {"too_many_columns", "More than 1,600 columns",
       "PostgreSQL allows no more. Deselect some properties in the catalog."},
      {"table_name", "Stream name that is not a valid table name", "target-postgres fails on it."},
      {"column_name", "Property name that is not a usable column name",
       "target-postgres fails on it, or confuses its values with another column's."},
      {"mixed_key_types", "Key that is a number in one version and a string in another",
       "target-postgres fails if 1 and \"1\" meet in one batch. Use end_date and start_date to "
       "load the times before and after the change in separate runs, and give both runs one "
       "catalog from --discover."},
      {"unfit_key", "Key that is an object, an array or over 2,692 bytes",
       "target-postgres cannot index it. Give another key with the keys setting."},
      {"unfit_value", "Value that its column cannot hold",
       "target-postgres fails on it. In the catalog, change the property's schema; {} makes a text "
       "column that holds any value."},
      {"failed_validation", "Record that the target's validation refuses",
       "Set validate_records to false in the target's config, or loosen the schema in the catalog; "
       "{} allows any value."},
      {"table_version", "Table version that is no 64-bit integer",
       "target-postgres fails on it. If it is a string of digits, set validate_records to false in "
       "the target's config. Otherwise, fix the lines."},
      {"unfinished_rewrite", "File left by unfinished maintenance",
       "A replay ignores it, but other tools see its records twice. Unless maintenance is still "
       "running, run the same command again."},
      {"restored_chunk", "Chunk that maintenance has already replaced",
       "Its records are replayed twice, or are back after their removal. A copy of a lake gets "
       "such files unless it mirrors deletions, as `rsync --delete` does. Delete the file, unless "
       "a writer has stored it since."},
  }};
  return descriptions.at(static_cast<std::size_t>(finding));
}

bool is_fault(Finding finding) {
  return finding < Finding::nul;
}

void add_settings(Json& into, const Json& more) {
  if (into.is_null() && !more.is_null()) into = Json::object();
  for (const auto& [name, value] : more.members()) {
    Json* known = into.find(name);
    if (known != nullptr && known->is_object()) {
      add_settings(*known, value);
    } else {
      into.set(name, value);
    }
  }
}

}  // namespace

void Findings::add(const Group& group, const Place& place, std::string_view detail,
                   const Json& settings) {
  Occurrences& seen = groups_[group];
  if (seen.count++ == 0) seen.settings = Json::from_checked(description_of(group.finding).settings);
  add_settings(seen.settings, settings);
  if (seen.examples.size() < most_examples) seen.examples.emplace(place.file, place.line, detail);
}

void Findings::add(const Findings& other) {
  for (const auto& [group, more] : other.groups_) {
    const auto [known, is_new] = groups_.try_emplace(group, more);
    if (is_new) continue;
    Occurrences& seen = known->second;
    seen.count += more.count;
    seen.files += more.files;
    add_settings(seen.settings, more.settings);
    seen.examples.insert(more.examples.begin(), more.examples.end());
    while (seen.examples.size() > most_examples)
      seen.examples.erase(std::prev(seen.examples.end()));
  }
}

Json Findings::to_json(bool faults) const {
  Json list = Json::array();
  for (const auto& [group, seen] : groups_) {
    if (is_fault(group.finding) != faults) continue;
    Json examples = Json::array();
    for (const auto& [file, line, detail] : seen.examples) {
      examples.items().push_back(Json::object({{"file", Json::string(file)},
                                               {"line", line == 0 ? Json() : Json::count(line)},
                                               {"detail", name_to_json(detail)}}));
    }
    list.items().push_back(
        Json::object({{"kind", Json::string(description_of(group.finding).kind)},
                      {"tap_id", name_to_json(group.tap_id)},
                      {"stream", name_to_json(group.stream)},
                      {"property", name_to_json(group.property)},
                      {"count", Json::count(seen.count)},
                      {"files", Json::count(seen.files)},
                      {"examples", std::move(examples)},
                      {"remedy", Json::string(description_of(group.finding).remedy)},
                      {"settings", seen.settings}}));
  }
  return list;
}

Json Findings::settings() const {
  Json all = Json::object();
  for (const auto& [group, seen] : groups_) add_settings(all, seen.settings);
  return all;
}

void Findings::print(Page& page) const {
  for (const auto& [group, seen] : groups_) {
    const Description& description = description_of(group.finding);
    const bool fault = is_fault(group.finding);
    std::string heading = description.title;
    if (!group.stream.empty()) heading += " (" + group.stream + ")";
    if (seen.count > 1)
      heading +=
          fmt::format(": {} in {}", counted(seen.count, "time"), counted(seen.files, "file"));
    page.add(fault ? "FAULT" : "WARNING", fault ? Page::Ink::red : Page::Ink::yellow)
        .add(" ")
        .wrap(heading, Page::Ink::bold);

    for (const auto& [file, line, detail] : seen.examples) {
      page.add("  ").wrap(line == 0 ? file : fmt::format("{}:{}", file, line));
      if (!detail.empty()) page.tab_to(4).wrap(detail, Page::Ink::faint);
    }
    page.add("  ").wrap(description.remedy +
                        (seen.settings.is_null() ? "" : " Set " + to_string(seen.settings)));
    page.end_line();
  }
}

std::uint64_t Findings::count(bool faults) const {
  std::uint64_t total = 0;
  for (const auto& [group, seen] : groups_)
    total += is_fault(group.finding) == faults ? seen.count : 0;
  return total;
}

}  // namespace singerlake
