#include "singerlake/replay/discovery.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/catalog/discovered_entry.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/emit/stream_schema.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/replay/plan/name_check.hpp"

namespace singerlake {
namespace {

std::vector<const SurveyedChunk*> survey_all(Snapshot& lake) {
  std::vector<std::size_t> indexes(lake.listing.chunks.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  lake.survey.examine(indexes);
  std::vector<const SurveyedChunk*> chunks;
  chunks.reserve(indexes.size());
  for (const std::size_t index : indexes) chunks.push_back(lake.survey.find(index));
  std::ranges::sort(chunks, {}, &SurveyedChunk::order);
  return chunks;
}

}  // namespace

CatalogEntries catalog_of(std::span<const SchemaMessage* const> versions, Transform transform,
                          Log& log) {
  transform.schema_mode = SchemaMode::merged;
  std::map<std::string, StreamSchema> streams;
  for (const SchemaMessage* version : versions) {
    streams.try_emplace(version->stream->name, *version->stream, transform, log)
        .first->second.add_planned(*version);
  }
  struct Listed {
    std::string name;
    std::string output_name;
    Json schema;
    const SchemaMessage* newest;
  };
  std::vector<Listed> listed;
  for (const auto& [name, stream] : streams) {
    transform.refuse_nulled_key(*stream.newest());
    listed.push_back({name, transform.renames.output_name(name), stream.merged(), stream.newest()});
  }
  return [listed = std::move(listed), has_metadata = transform.add_record_metadata,
          next = std::size_t{0}]() mutable -> std::optional<Json> {
    if (next == listed.size()) return std::nullopt;
    auto [name, output_name, schema, newest] = std::move(listed[next++]);
    if (has_metadata) SourceMetadata::add_to_schema(schema);
    Json entry = catalog_entry(name, std::move(schema), newest->keys,
                               has_metadata ? SourceMetadata::names() : std::vector<std::string>());
    entry.set("stream", Json::string(output_name));
    return entry;
  };
}

void discover(const ReplayContext& context, ByteSink& out) {
  const auto& [store, given, workers, log, progress, stop] = context;
  check_names(context);
  ReplayOptions whole_lake = given;
  whole_lake.scope.streams = {};
  Snapshot lake({store, whole_lake, workers, log, progress, stop},
                {.load = {LoadRequest::Product::schemas}, .wants_originals = false});
  std::vector<const SchemaMessage*> versions;
  std::vector<std::string> headless;
  for (const SurveyedChunk* chunk : survey_all(lake)) {
    if (chunk->schemas.empty()) headless.push_back(store.location(chunk->chunk->key));
    versions.insert(versions.end(), chunk->schemas.begin(), chunk->schemas.end());
  }
  if (!headless.empty()) {
    log.warn(fmt::format(
        "found no valid SCHEMA at the start of {}: {}. `singerlake verify` shows what is wrong",
        counted(headless.size(), "chunk"), list_for_people(headless)));
  }

  write_pretty_with_list(Json::object(), std::array<std::string_view, 1>{"streams"},
                         catalog_of(versions, given.transform, log), out);
}

}  // namespace singerlake
