#include "singerlake/replay/discovery.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/catalog/discovered_entry.hpp"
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

Json catalog_of(std::span<const SchemaMessage* const> versions, Transform transform, Log& log) {
  transform.schema_mode = SchemaMode::merged;
  std::map<std::string, StreamSchema> streams;
  for (const SchemaMessage* version : versions) {
    streams.try_emplace(version->stream->name, *version->stream, transform, log)
        .first->second.add_planned(*version);
  }
  Json entries = Json::array();
  for (const auto& [name, stream] : streams) {
    transform.refuse_nulled_key(*stream.newest());
    Json schema = stream.merged();
    if (transform.add_record_metadata) SourceMetadata::add_to_schema(schema);
    entries.items().push_back(catalog_entry(
        name, std::move(schema), stream.newest()->keys,
        transform.add_record_metadata ? SourceMetadata::names() : std::vector<std::string>()));
    entries.items().back().set("stream", Json::string(transform.renames.output_name(name)));
  }
  return Json::object({{"streams", std::move(entries)}});
}

Json discover(const ReplayContext& context) {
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

  return catalog_of(versions, given.transform, log);
}

}  // namespace singerlake
