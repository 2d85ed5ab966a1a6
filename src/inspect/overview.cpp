#include "singerlake/inspect/overview.hpp"

#include <algorithm>
#include <map>

#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"

namespace singerlake {
namespace {

std::string reason_to_read(const Chunk& chunk, const ListedChunk& listed,
                           const Resumption& resumption, const Window& window) {
  if (resumption.is_appended(chunk)) return "it is late, and its records are appended";
  const auto holds_for_a_stream = [&](const auto& test) {
    return std::ranges::any_of(listed.streams, test);
  };
  if (holds_for_a_stream(
          [&](const std::string& stream) { return resumption.is_rewound(stream); })) {
    return "a late chunk rewinds its stream";
  }
  if (holds_for_a_stream(
          [&](const std::string& stream) { return resumption.done_before(stream).has_value(); })) {
    return "it reaches the bookmark";
  }
  return window.start || window.end ? "it overlaps the window" : "its stream is selected";
}

TapOverview overview_of_tap(Snapshot& lake, const State& state, bool with_skipped) {
  Resumption resumption(lake, lake.scope, state);
  const Plan plan = make_plan(lake, resumption);
  TapOverview tap{lake.listing.tap_id};
  const auto chunk_at = [&](std::size_t index) -> const Chunk& {
    return lake.listing.chunks[index];
  };
  for (const auto& file : group_by_file(lake.listing.chunks.size(), chunk_at)) {
    // A rewritten file is read if any of its originals is.
    const std::size_t index = std::ranges::min(
        file, {}, [&](std::size_t each) { return plan.reasons_to_skip[each] != nullptr; });
    const char* const skipped_for = plan.reasons_to_skip[index];
    const Chunk& chunk = chunk_at(index);
    if ((skipped_for != nullptr && !with_skipped) || !chunk.has_file()) continue;
    const SurveyedChunk* surveyed = lake.survey.find(index);
    const FileStat stat = surveyed != nullptr ? surveyed->stat : lake.loader.stat(chunk);
    ListedChunk listed{
        chunk.key,
        streams_in(surveyed, lake.listing.folders[chunk.folder_index], lake.scope.streams),
        lake.loader.file_of(chunk, stat).stat, chunk.named_range, skipped_for == nullptr};
    if (surveyed != nullptr && surveyed->faults() != nullptr)
      lake.context.log.warn(surveyed->faults()->first.what());
    if (surveyed != nullptr && (surveyed->faults() == nullptr || surveyed->faults()->lines))
      listed.range = surveyed->order.range;
    listed.delay = stat.modified.seconds - listed.range.value_or(SecondRange()).last;
    if (chunk.rewritten != nullptr) listed.range = parse_chunk_name(chunk.rewritten->name).range;
    listed.reason =
        listed.is_read ? reason_to_read(chunk, listed, resumption, lake.scope.window) : skipped_for;
    tap.chunks.push_back(std::move(listed));
  }
  std::ranges::sort(tap.chunks, {}, &ListedChunk::file);
  return tap;
}

Json second_to_json(std::int64_t second) {
  return Json::string(to_string(Instant{second}));
}

Json chunk_to_json(const ListedChunk& chunk) {
  return Json::object({{"file", Json::string(chunk.file)},
                       {"streams", Json::strings(chunk.streams)},
                       {"bytes", Json::count(chunk.stat.size)},
                       {"first", chunk.range ? second_to_json(chunk.range->first) : Json()},
                       {"last", chunk.range ? second_to_json(chunk.range->last) : Json()},
                       {"stored_at", Json::string(to_string(chunk.stat.modified))},
                       {"read", Json::boolean(chunk.is_read)},
                       {"reason", Json::string(chunk.reason)}});
}

}  // namespace

std::vector<StreamOverview> TapOverview::streams() const {
  std::map<std::string, std::vector<const ListedChunk*>> by_stream;
  for (const ListedChunk& chunk : chunks) {
    for (const std::string& stream : chunk.streams) {
      if (chunk.is_read) by_stream[stream].push_back(&chunk);
    }
  }
  std::vector<StreamOverview> result;
  for (const auto& [name, own] : by_stream) {
    StreamOverview stream{
        .name = name, .chunks = own, .range = own.front()->range.value_or(SecondRange())};
    std::vector<std::int64_t> delays;
    for (const ListedChunk* chunk : own) {
      const SecondRange range = chunk->range.value_or(SecondRange());
      stream.bytes += chunk->stat.size;
      stream.range = stream.range.joined_with(range);
      delays.push_back(chunk->delay);
    }
    std::ranges::sort(delays);
    stream.median_delay = delays[(delays.size() - 1) / 2];
    stream.longest_delay = delays.back();
    result.push_back(std::move(stream));
  }
  return result;
}

std::vector<TapOverview> overview_of(const ReplayContext& context, const State& state,
                                     bool with_skipped) {
  // Faults and late chunks are what a user runs `ls` to see, so they must not end it.
  const auto& [store, given, workers, log, progress, stop] = context;
  ReplayOptions options = given;
  options.scope.max_errors.reset();
  if (options.scope.late_chunks == LateChunks::fail) options.scope.late_chunks = LateChunks::skip;

  std::vector<TapOverview> taps;
  const auto add = [&](Snapshot& lake) {
    taps.push_back(overview_of_tap(lake, state, with_skipped));
  };
  for_each_tap({store, options, workers, log, progress, stop}, add, {.reads_headers = false},
               state);
  return taps;
}

Json to_json(const std::vector<TapOverview>& taps, bool with_chunks) {
  Json list = Json::array();
  for (const TapOverview& tap : taps) {
    Json streams = Json::array();
    for (const StreamOverview& stream : tap.streams()) {
      streams.items().push_back(
          Json::object({{"stream", name_to_json(stream.name)},
                        {"chunks", Json::count(stream.chunks.size())},
                        {"bytes", Json::count(stream.bytes)},
                        {"first", second_to_json(stream.range.first)},
                        {"last", second_to_json(stream.range.last)},
                        {"median_delay", Json::integer(stream.median_delay)},
                        {"longest_delay", Json::integer(stream.longest_delay)}}));
    }
    Json& entry = list.items().emplace_back(
        Json::object({{"tap_id", name_to_json(tap.tap_id)}, {"streams", std::move(streams)}}));
    if (!with_chunks) continue;
    std::vector<Json> chunks;
    std::ranges::transform(tap.chunks, std::back_inserter(chunks), chunk_to_json);
    entry.set("chunks", Json::array(std::move(chunks)));
  }
  return versioned({{"taps", std::move(list)}});
}

}  // namespace singerlake
