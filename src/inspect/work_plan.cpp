#include "singerlake/inspect/work_plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "singerlake/json/write.hpp"
#include "singerlake/replay/discovery.hpp"
#include "singerlake/replay/plan/name_check.hpp"
#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"

namespace singerlake {
namespace {

struct StreamLoad {
  std::string name;
  const SchemaMessage* first_version = nullptr;
  std::uint64_t bytes = 0;
  std::vector<std::size_t> chunks;  // Indexes into the listing.
};

struct Unit {
  std::uint64_t bytes = 0;
  std::vector<std::string> streams;
  std::optional<Shard> shard;
};

// A unit opens only the folders of its own streams, so every unit might miss a misfiled chunk or
// one with no valid SCHEMA. This throws or warns for such a chunk.
void check_a_unit_would_meet(const SurveyedChunk& chunk, Snapshot& lake) {
  const ReplayContext& context = lake.context;
  const std::string place = context.store.location(chunk.chunk->key);
  if (chunk.schemas.empty() && chunk.stat.size > 0) {
    // Unless max_errors allows it, this throws what is wrong with the chunk.
    lake.context.workers.pool
        .submit([&](std::size_t worker) { lake.loader.load(*chunk.chunk, chunk.stat, {}, worker); })
        .get();
    context.log.warn(place +
                     " does not start with a valid SCHEMA, so it may be in no unit. `singerlake "
                     "verify` shows what is wrong");
  }
  const StreamFolder& own = lake.listing.folders[chunk.chunk->folder_index];
  for (const SchemaMessage* version : chunk.schemas) {
    const std::string& stream = version->stream->name;
    if (own.name().empty() || own.is_named(stream) || !lake.scope.streams.selects(stream) ||
        !lake.listing.has_folder_named(stream))
      continue;
    throw Error(ErrorKind::rejected, fmt::format("it holds stream '{}' but is in another stream's "
                                                 "folder, so that stream's unit may miss it",
                                                 stream))
        .at({place})
        .with_remedy("Move it to that stream's folder, or replay the lake in one plain run");
  }
}

std::uint64_t share_of_file(const SurveyedChunk& chunk) {
  const RewrittenChunk* file = chunk.chunk->rewritten;
  return chunk.file_size() / (file != nullptr ? file->originals.size() : 1);
}

// Returns the size of each stream, largest first. The size of a file with several streams is
// divided evenly among them.
std::vector<StreamLoad> loads_of(const Snapshot& lake, const Plan& plan) {
  std::map<std::string, StreamLoad> by_name;
  for (const SurveyedChunk* chunk : plan.chunks) {
    std::map<std::string, const SchemaMessage*> streams;
    for (const SchemaMessage* version : chunk->schemas) {
      if (lake.scope.streams.selects(version->stream->name))
        streams.emplace(version->stream->name, version);
    }
    for (const auto& [name, version] : streams) {
      StreamLoad& load = by_name.try_emplace(name, StreamLoad{name, version}).first->second;
      load.bytes += share_of_file(*chunk) / streams.size();
      load.chunks.push_back(chunk->chunk - lake.listing.chunks.data());
    }
  }
  std::vector<StreamLoad> loads;
  loads.reserve(by_name.size());
  for (auto& [name, load] : by_name) loads.push_back(std::move(load));
  std::ranges::sort(loads, [](const auto& a, const auto& b) {
    return std::tie(b.bytes, a.name) < std::tie(a.bytes, b.name);
  });
  return loads;
}

// Returns the reason why the stream cannot be sharded, or null if it can. Finding out takes a full
// read of the stream.
const char* obstacle_to_sharding(const StreamLoad& load, Snapshot& lake) {
  lake.survey.read_whole(load.chunks);
  for (const std::size_t index : load.chunks) {
    const auto& loaded = lake.survey.find(index)->loaded;
    if (!loaded || loaded->contents.faults) return "has a faulty chunk";
    for (const StreamContents& found : loaded->contents.streams) {
      if (found.stream->name != load.name) continue;
      if (found.has_activation) return "holds ACTIVATE_VERSION";
      for (const SchemaMessage* version : found.schemas) {
        if (!std::ranges::is_permutation(lake.transform.keys_of(*version),
                                         lake.transform.keys_of(*load.first_version)))
          return "changes its key";
      }
    }
  }
  return nullptr;
}

std::vector<Unit> balance(Snapshot& lake, const Plan& plan, std::uint64_t workers) {
  const std::vector<StreamLoad> loads = loads_of(lake, plan);
  double total = 1;
  for (const StreamLoad& load : loads) total += static_cast<double>(load.bytes);

  std::vector<Unit> units;
  std::vector<const StreamLoad*> whole;
  for (const StreamLoad& load : loads) {
    // Each shard decodes the whole stream, so one that is only a little too large stays whole.
    const double shares = static_cast<double>(load.bytes) / total * static_cast<double>(workers);
    auto count = static_cast<std::uint64_t>(std::ceil(shares - 0.25));
    if (lake.transform.keys_of(*load.first_version).empty())
      count = std::min<std::uint64_t>(count, load.chunks.size());
    if (const char* obstacle = count > 1 ? obstacle_to_sharding(load, lake) : nullptr) {
      lake.context.log.warn(
          fmt::format("stream '{}' {}, so it is not sharded", load.name, obstacle));
      count = 1;
    }
    if (count <= 1) whole.push_back(&load);
    for (std::uint64_t index = 0; count > 1 && index < count; ++index)
      units.push_back({load.bytes / count, {load.name}, Shard{index, count}});
  }

  const std::size_t free_workers = workers - std::min<std::uint64_t>(units.size(), workers - 1);
  std::vector<Unit> bins(std::min(free_workers, whole.size()));
  for (const StreamLoad* load : whole) {
    Unit& lightest = *std::ranges::min_element(
        bins, {}, [](const Unit& unit) { return std::pair(unit.bytes, unit.streams.size()); });
    lightest.bytes += load->bytes;
    lightest.streams.push_back(load->name);
  }
  units.insert(units.end(), bins.begin(), bins.end());
  std::ranges::sort(units, [](const Unit& a, const Unit& b) {
    return std::tuple(b.bytes, a.streams, a.shard.value_or(Shard()).index) <
           std::tuple(a.bytes, b.streams, b.shard.value_or(Shard()).index);
  });
  return units;
}

// Escapes a stream's name for the `streams` setting, which takes globs.
std::string as_literal_pattern(const std::string& stream) {
  std::string pattern;
  for (const char c : stream) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

void plan_work(const ReplayContext& context, const std::string& lake, std::uint64_t workers,
               ByteSink& out) {
  const Scope& scope = context.options.scope;
  check_names(context);
  Snapshot snapshot(context, {});
  Resumption resumption(snapshot, scope, {});
  const Plan plan = make_plan(snapshot, resumption);

  // The plan fixes end_date, so that all units replay the same window whenever they run.
  std::optional<Instant> end = scope.window.end;
  std::optional<SecondRange> span;
  for (const SurveyedChunk* chunk : plan.chunks) {
    check_a_unit_would_meet(*chunk, snapshot);
    extend(span, chunk->order.range);
  }
  if (span && !end && span->last < Instant::last_second) end = Instant{span->last + 1};
  const auto time_to_json = [](const std::optional<Instant>& time) {
    return time ? Json::string(to_string(*time)) : Json();
  };

  Json units = Json::array();
  for (Unit& unit : balance(snapshot, plan, workers)) {
    std::ranges::transform(unit.streams, unit.streams.begin(), as_literal_pattern);
    units.items().push_back(Json::object(
        {{"bytes", Json::count(unit.bytes)},
         {"settings",
          Json::object({{"lake", Json::string(lake)},
                        {"tap_id", name_to_json(scope.tap_id)},
                        {"streams", Json::strings(unit.streams)},
                        {"start_date", time_to_json(scope.window.start)},
                        {"end_date", time_to_json(end)},
                        {"shard", unit.shard ? Json::string(to_string(unit.shard)) : Json()}})}}));
  }
  write_pretty_with_list(versioned({{"units", std::move(units)}}),
                         std::array<std::string_view, 2>{"catalog", "streams"},
                         catalog_of(plan.schemas, snapshot.transform, context.log), out);
}

}  // namespace singerlake
