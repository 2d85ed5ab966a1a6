#include "singerlake/replay/plan/name_check.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/pointer.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

using Entries = std::vector<PropertySetting::Entry>;
using Indexes = std::vector<std::size_t>;

// Finds the stored schemas of streams, and opens no more chunks than it must.
class SchemaSearch {
 public:
  explicit SchemaSearch(Snapshot& lake) : lake_(lake), by_folder_(lake.listing.folders.size()) {
    for (std::size_t index = 0; index < lake.listing.chunks.size(); ++index)
      by_folder_[lake.listing.chunks[index].folder_index].push_back(index);
    for (std::size_t index = 0; index < by_folder_.size(); ++index) {
      const StreamFolder& folder = lake.listing.folders[index];
      folders_named_[folder.name()].insert(index);
      if (!folder.folder.empty()) folders_named_[folder.folder].insert(index);
    }
  }

  // Returns the top-level properties of the stream's versions, each with the schemas that it has
  // had. It is null if the lake lacks the stream. It lacks a wanted name only if the lake does.
  const std::map<std::string, std::vector<Json>>* properties_of(const std::string& stream,
                                                                const Entries& wanted) {
    const auto is_complete = [&] {
      return found_.contains(stream) && std::ranges::all_of(wanted, [&](const auto& entry) {
               return found_[stream].contains(entry.path.front());
             });
    };
    if (is_complete()) return &found_[stream];
    const auto peek = [&](std::span<const std::size_t> chunks) { lake_.survey.peek(chunks); };
    const auto read = [&](std::span<const std::size_t> chunks) {
      lake_.survey.examine(chunks);
      lake_.survey.read_whole(chunks);
    };
    std::set<std::size_t> own_folders = folders_named_[stream];
    own_folders.insert(folders_named_[""].begin(), folders_named_[""].end());
    const Indexes own = chunks_in(own_folders);
    search(own, peek, is_complete);
    if (!found_.contains(stream)) {
      // The stream may be filed under another name, or in a file with several streams.
      std::set<std::size_t> other_folders;
      for (std::size_t folder = 0; folder < by_folder_.size(); ++folder) {
        if (!own_folders.contains(folder)) other_folders.insert(other_folders.end(), folder);
      }
      Indexes others = chunks_in(other_folders);
      search(others, peek, is_complete);
      std::erase_if(others, [&](std::size_t index) {
        return !found_.contains(stream) && lake_.loader.trusted_range(lake_.listing.chunks[index]);
      });
      search(others, read, is_complete);
    }
    search(own, read, is_complete);
    return found_.contains(stream) ? &found_[stream] : nullptr;
  }

  std::vector<std::string> streams() const {
    std::set<std::string> names = lake_.listing.unlisted_streams;
    names.merge(lake_.loader.interner().stream_names());
    return {names.begin(), names.end()};
  }

 private:
  // The newest chunks come first.
  Indexes chunks_in(const std::set<std::size_t>& folders) const {
    Indexes chunks;
    for (const std::size_t folder : folders)
      chunks.insert(chunks.end(), by_folder_[folder].begin(), by_folder_[folder].end());
    std::ranges::sort(chunks, std::greater(), [&](std::size_t index) {
      return std::tie(lake_.listing.chunks[index].named_range, lake_.listing.chunks[index].key);
    });
    return chunks;
  }

  void search(std::span<const std::size_t> chunks,
              const std::function<void(std::span<const std::size_t>)>& open,
              const std::function<bool()>& is_complete) {
    for (std::size_t count = 1; !chunks.empty() && !is_complete(); count *= 4) {
      count = std::min(count, chunks.size());
      open(chunks.first(count));
      chunks = chunks.subspan(count);
      auto fresh = lake_.loader.interner().schemas_after(noted_count_);
      noted_count_ += fresh.size();
      std::ranges::sort(fresh, {}, &SchemaMessage::line);  // The workers add them in any order.
      for (const SchemaMessage* version : fresh) note(*version);
    }
  }

  void note(const SchemaMessage& version) {
    auto& properties = found_[version.stream->name];
    const Json flat = flatten_schema(inline_references(version.schema()));
    for (const auto& [name, schema] : flat["properties"].members()) {
      std::vector<Json>& known = properties[name];
      if (known.empty() || known.back() != schema) known.push_back(schema);
    }
  }

  Snapshot& lake_;
  std::vector<Indexes> by_folder_;
  // A folder with no name may hold any stream, and is listed under "".
  std::map<std::string, std::set<std::size_t>> folders_named_;
  std::size_t noted_count_ = 0;
  std::map<std::string, std::map<std::string, std::vector<Json>>> found_;
};

// Returns the schema of a nested value, or nullopt if its parent declares only other properties.
std::optional<Json> schema_at(const Json& schema, std::span<const std::string> path) {
  Json flat = flatten_schema(schema);
  if (path.empty()) return flat;
  if (const Json* property = flat["properties"].find(path.front()))
    return schema_at(*property, path.subspan(1));
  if (flat.contains("items"))
    return schema_at(flat["items"], path.subspan(json::is_index(path.front()) ? 1 : 0));
  const TypeSet types(flat);
  const bool is_open =
      flat["properties"].members().empty() && (types.admits("object") || types.admits("array"));
  return is_open ? std::optional(Json::object()) : std::nullopt;
}

// Returns whether the path meets an array at a step that is not an index.
bool lacks_an_index(const Json& schema, std::span<const std::string> path) {
  for (std::size_t size = 0; size < path.size(); ++size) {
    const auto parent = schema_at(schema, path.first(size));
    if (parent && !TypeSet(*parent).admits("object") && TypeSet(*parent).admits("array") &&
        !json::is_index(path[size]))
      return true;
  }
  return false;
}

bool may_equal(const Json& schema, const Json& value) {
  const TypeSet types(schema);
  if (value.is_number()) return types.admits("number") || types.admits("integer");
  if (value.is_string()) return types.admits("string");
  if (value.is_boolean()) return types.admits("boolean");
  return value.is_null() || types.admits(value.is_object() ? "object" : "array");
}

// These are only warnings, because `versions` may not be all of them, and nested values are often
// not declared.
void warn_of_likely_mistakes(const std::string& setting, const std::string& stream,
                             const PropertySetting::Entry& entry, const std::vector<Json>& versions,
                             Log& log) {
  std::vector<Json> schemas;
  for (const Json& version : versions) {
    if (auto found = schema_at(version, std::span(entry.path).subspan(1)))
      schemas.push_back(std::move(*found));
  }
  if (schemas.empty()) {
    return log.warn(
        fmt::format("{} names '{}', which the newest schema of stream '{}' does not declare; check "
                    "its spelling",
                    setting, entry.name, stream));
  }
  if (setting != "where") return;
  if (lacks_an_index(versions.front(), std::span(entry.path).subspan(1))) {
    return log.warn(fmt::format(
        "where names '{}' of stream '{}', but does not search an array; name one item, as in "
        "/items/0/sku",
        entry.name, stream));
  }
  for (const Json& value :
       entry.value.is_array() ? std::span(entry.value.items()) : std::span(&entry.value, 1)) {
    if (std::ranges::any_of(schemas, [&](const Json& schema) { return may_equal(schema, value); }))
      continue;
    return log.warn(fmt::format(
        R"(where compares '{}' of stream '{}' with a value of another type than {}, which its newest schema declares. Values are not converted, so "42" does not match 42)",
        entry.name, stream, TypeSet(schemas.front()).describe()));
  }
}

void check_stream(const std::string& setting, const std::string& stream, const Entries& entries,
                  SchemaSearch& search, Log& log) {
  const auto* properties = search.properties_of(stream, entries);
  if (properties == nullptr) {
    throw Error(ErrorKind::usage, fmt::format("{} names stream '{}', which the lake does not have",
                                              setting, excerpt(stream)))
        .with_remedy("Use the name from before any renames. The lake has: " +
                     list_for_people(search.streams()));
  }
  for (const auto& entry : entries) {
    if (const auto known = properties->find(entry.path.front()); known != properties->end()) {
      warn_of_likely_mistakes(setting, stream, entry, known->second, log);
      continue;
    }
    std::vector<std::string> names;
    for (const auto& each : *properties) names.push_back(each.first);
    const std::string name = excerpt(entry.path.front());
    const std::string nearest =
        names.empty() ? "" : fmt::format("The nearest is '{}'. ", nearest_word(name, names));
    throw Error(ErrorKind::usage,
                fmt::format("{} names the property '{}', which no schema of stream '{}' has",
                            setting, name, stream))
        .with_remedy(
            nearest +
            "Use the name from before any renames, and write a nested property as in /address/zip");
  }
}

}  // namespace

void check_names(const ReplayContext& context) {
  const Scope& scope = context.options.scope;
  ReplayOptions as_stored{.scope = {.tap_id = scope.tap_id,
                                    .time_zone = scope.time_zone,
                                    .max_errors = std::nullopt,
                                    .poll_interval = scope.poll_interval}};
  for (const PropertySetting& setting : context.options.property_settings) {
    for (const auto& each : setting.streams) as_stored.scope.streams.patterns.add(each.first);
  }
  if (as_stored.scope.streams.patterns.empty()) return;

  // The run itself reports what is wrong with the files that it needs.
  CallingSink nowhere([](std::string_view /*bytes*/) {});
  Log silent(nowhere, "");
  Progress unseen;
  Snapshot lake({context.store, as_stored, context.workers, silent, unseen, context.stop},
                {.load = {LoadRequest::Product::schemas}, .wants_originals = false});
  SchemaSearch search(lake);
  for (const PropertySetting& setting : context.options.property_settings) {
    for (const auto& [stream, entries] : setting.streams)
      check_stream(setting.name, stream, entries, search, context.log);
  }
  context.store.forget_listing();  // It may lack the streams that no setting names.
}

}  // namespace singerlake
