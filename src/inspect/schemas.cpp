#include "singerlake/inspect/schemas.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/columns/proto_definition.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merged_schema.hpp"

namespace singerlake {
namespace {

// Returns the errors of the chunks whose headers cannot be read, in the order of their text.
std::set<std::string> read_headers(Snapshot& lake, SchemaHistory& history, BadLines bad_lines) {
  std::mutex mutex;
  std::set<std::string> faults;
  const ChunkScan scan(lake);
  scan.for_each(Reading::header, [&](const Chunk& chunk, std::size_t worker) {
    try {
      history.read(lake.loader, chunk, worker, bad_lines);
    } catch (const Error& error) {
      if (!error.is_about_content()) throw;
      if (bad_lines == BadLines::fail)
        throw error.with_remedy("`singerlake verify` lists every fault");
      const std::scoped_lock lock(mutex);
      faults.insert(error.what());
    }
  });
  scan.check_choice();
  return faults;
}

Json version_to_json(const SchemaVersion& version, std::size_t number) {
  Json periods = Json::array();
  for (const SecondRange& period : version.periods) {
    periods.items().push_back(
        Json::object({{"first", Json::string(to_string(Instant{period.first}))},
                      {"last", Json::string(to_string(Instant{period.last}))}}));
  }
  Json changes = Json::array();
  for (const SchemaChange& change : version.changes) {
    changes.items().push_back(Json::object({{"class", Json::string(to_string(change.change_class))},
                                            {"kind", Json::string(change.kind)},
                                            {"property", name_to_json(change.property)},
                                            {"description", Json::string(change.description)}}));
  }
  return Json::object({{"number", Json::count(number)},
                       {"first_file", Json::string(version.first_file)},
                       {"chunks", Json::count(version.chunks)},
                       {"periods", std::move(periods)},
                       {"changes", std::move(changes)},
                       {"key_properties", Json::strings(version.message->keys)},
                       {"schema", version.message->schema()}});
}

void print_version(const SchemaVersion& version, std::size_t number, Page& page) {
  constexpr std::size_t most_periods = 3;
  std::string when = counted(version.chunks, "chunk");
  for (std::size_t i = 0; i < std::min(version.periods.size(), most_periods); ++i) {
    when += fmt::format(", {} to {}", to_minute(version.periods[i].first),
                        to_minute(version.periods[i].last));
  }
  if (version.periods.size() > most_periods)
    when += ", and " + counted(version.periods.size() - most_periods, "later period");
  page.add(fmt::format("  v{}", number), Page::Ink::bold).tab_to(7).wrap(when);

  if (number == 1) {
    const auto& keys = version.message->keys;
    page.tab_to(7).wrap(keys.empty() ? "no key" : "key: " + list_for_people(keys),
                        Page::Ink::faint);
  }
  for (const SchemaChange& change : version.changes) {
    constexpr std::array inks{Page::Ink::green, Page::Ink::yellow, Page::Ink::red};
    page.tab_to(7).add(to_string(change.change_class),
                       inks.at(static_cast<std::size_t>(change.change_class)));
    page.tab_to(19).wrap(change.property + (change.property.empty() ? "" : ": ") +
                         change.description);
  }
}

}  // namespace

std::size_t SchemaReport::count_at_least(ChangeClass change_class) const {
  return std::ranges::count_if(changes, [&](ChangeClass each) { return each >= change_class; });
}

SchemaReport report_schemas(const ReplayContext& context, Page& page) {
  SchemaReport report;
  Json streams = Json::array();
  const auto add_tap = [&](Snapshot& lake) {
    const std::string& tap_id = lake.listing.tap_id;
    SchemaHistory history(lake.scope);
    // Users gate loads on this report, and skipping a file could hide a schema change.
    read_headers(lake, history, BadLines::fail);
    for (const auto& [stream, versions] : history.versions()) {
      if (!streams.items().empty()) page.end_line();
      page.add(tap_id.empty() ? "" : tap_id + " / ").add(stream, Page::Ink::bold).end_line();
      Json list = Json::array();
      for (const SchemaVersion& version : versions) {
        list.items().push_back(version_to_json(version, list.items().size() + 1));
        print_version(version, list.items().size(), page);
        for (const SchemaChange& change : version.changes)
          report.changes.push_back(change.change_class);
      }
      const Json renames = renames_for(stream, versions, false);
      if (!renames.is_null())
        page.add("  ").wrap("If those are renames, set renames: " + to_string(renames));
      streams.items().push_back(Json::object({{"tap_id", name_to_json(tap_id)},
                                              {"stream", Json::string(stream)},
                                              {"versions", std::move(list)},
                                              {"renames", renames}}));
    }
  };
  for_each_tap(context, add_tap, {.wants_originals = false});
  if (streams.items().empty()) page.wrap("No schema is in force in this window.");
  report.json = versioned({{"streams", std::move(streams)}});
  return report;
}

std::string define_in_proto(const ReplayContext& context, ProtoNumbers& numbers) {
  Snapshot lake(context, {.wants_originals = false});
  SchemaHistory history(lake.scope);
  // A field that only a damaged chunk declares gets its number back once that chunk is repaired.
  if (const auto faults = read_headers(lake, history, BadLines::skip); !faults.empty()) {
    context.log.warn(fmt::format("the definition lacks the schemas of {} (first: {})",
                                 counted(faults.size(), "damaged chunk"), *faults.begin()));
  }
  std::map<std::string, MergedSchema> merged;
  for (const SchemaMessage* version : history.messages())
    merged[version->stream->name].add(version->schema());
  const Renames& renames = lake.transform.renames;
  std::vector<StreamToDefine> streams;
  for (const auto& [name, versions] : merged) {
    const StreamRenames* own = renames.find(name);
    streams.push_back({name, renames.output_name(name),
                       own != nullptr ? own->properties : PropertyRenames(), versions.schema()});
  }
  return proto_definition(lake.listing.tap_id, streams, numbers);
}

Json renames_for(const std::string& stream, const std::vector<SchemaVersion>& versions,
                 bool only_restyled) {
  std::vector<const SchemaChange*> renames;
  for (const SchemaVersion& version : versions) {
    for (const SchemaChange& change : version.changes) {
      if (!change.new_name.empty() &&
          (!only_restyled || letters_of(change.property) == letters_of(change.new_name)))
        renames.push_back(&change);
    }
  }
  // A property may be renamed several times. Going backwards finds the name that it ends up with.
  std::map<std::string_view, std::string_view> ends_as;
  std::vector<std::string_view> last_names(renames.size());
  for (std::size_t index = renames.size(); index-- > 0;) {
    const SchemaChange& rename = *renames[index];
    const auto later = ends_as.find(rename.new_name);
    last_names[index] = later != ends_as.end() ? later->second : rename.new_name;
    ends_as[rename.property] = last_names[index];
  }
  Json names = Json::object();
  for (std::size_t index = 0; index < renames.size(); ++index) {
    names.set(renames[index]->property, Json::string(std::string(last_names[index])));
    names.erase(renames[index]->new_name);
  }
  if (names.members().empty()) return {};
  return Json::object({{stream, Json::object({{"properties", std::move(names)}})}});
}

}  // namespace singerlake
