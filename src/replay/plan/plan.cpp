#include "singerlake/replay/plan/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/replay/plan/folder_choice.hpp"

namespace singerlake {
namespace {

// Why a chunk is left out. Null if it is not.
using Reason = const char*;

class Planner {
 public:
  Planner(LakeSession& lake, Resumption& resumption, const ReplayOptions& options, Log& log)
      : lake_(lake),
        resumption_(resumption),
        options_(options),
        log_(log),
        shelves_(lake, options),
        shelf_is_cut_(lake.listing.shelves.size()) {}

  Plan run() {
    survey_candidates();
    shelves_.check_choice(log_, lake_.loader.registry().stream_names());
    if (resumption_.audit()) survey_candidates();
    resumption_.settle();

    const auto& chunks = lake_.listing.chunks;
    for (const Chunk& chunk : chunks) note_cut_shelf(chunk);
    for (std::size_t index = 0; index < chunks.size(); ++index) {
      Reason reason = reason_by_name(chunks[index]);
      if (reason == nullptr) reason = admit(*lake_.survey.find(index));
      plan_.reasons_to_skip.push_back(reason);
      if (reason != nullptr && log_.shows(LogLevel::debug)) {
        log_.debug(fmt::format("skipping {}: {}", chunks[index].key, reason));
      }
    }

    std::ranges::sort(plan_.chunks, {}, &SurveyedChunk::order);
    std::ranges::sort(plan_.faulty_unranged, {}, &SurveyedChunk::order);
    for (const SurveyedChunk* chunk : plan_.chunks) {
      for (const SchemaMessage* version : chunk->schemas) {
        if (lake_.filter.selects(version->stream->name)) plan_.schemas.push_back(version);
      }
    }
    return std::move(plan_);
  }

 private:
  void survey_candidates() {
    shelf_done_before_.clear();
    for (const Shelf& shelf : lake_.listing.shelves) {
      shelf_done_before_.push_back(resumption_.done_before(shelf));
    }
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < lake_.listing.chunks.size(); ++index) {
      if (reason_by_name(lake_.listing.chunks[index]) == nullptr) candidates.push_back(index);
    }
    lake_.survey.examine(candidates);
  }

  Reason reason_by_name(const Chunk& chunk) const {
    if (!shelves_.wants(chunk)) return "its stream is not selected";
    const auto range = lake_.loader.trusted_range(chunk);
    return range ? reason_by_range(*range, shelf_done_before_[chunk.shelf]) : nullptr;
  }

  Reason reason_by_range(SecondRange range, std::optional<Instant> done_before) const {
    if (options_.window.starts_after(range.latest())) return "it is before start_date";
    if (options_.window.ends_by(range.earliest())) return "it is after end_date";
    return range.latest() < done_before ? "it is before the bookmark" : nullptr;
  }

  Reason reason_by_content(const SurveyedChunk& surveyed) const {
    std::vector<std::optional<Instant>> done_before;
    for (const SchemaMessage* version : surveyed.schemas) {
      const std::string& stream = version->stream->name;
      if (lake_.filter.selects(stream)) done_before.push_back(resumption_.done_before(stream));
    }
    if (!done_before.empty())
      return reason_by_range(surveyed.order.range, std::ranges::min(done_before));

    // Only the header of a ranged chunk is known, so a hint that it holds more is still heeded.
    const bool may_hold_more =
        surveyed.is_ranged && lake_.filter.may_select(lake_.listing.shelves[surveyed.chunk->shelf]);
    if (!may_hold_more && !surveyed.schemas.empty()) return "it holds no selected stream";
    return reason_by_range(surveyed.order.range, std::nullopt);
  }

  Reason admit(SurveyedChunk& surveyed) {
    note_cut_streams(surveyed);
    const ChunkFaults* faults = surveyed.is_ranged ? nullptr : surveyed.faults();
    if (faults != nullptr) plan_.faulty_unranged.push_back(&surveyed);
    const Reason reason =
        faults != nullptr && !faults->lines ? "it is damaged" : reason_by_content(surveyed);
    if (reason == nullptr) {
      plan_.chunks.push_back(&surveyed);
    } else if (surveyed.loaded) {
      surveyed.loaded->runs.reset();
    }
    return reason;
  }

  void note_cut_shelf(const Chunk& chunk) {
    const auto range = lake_.loader.trusted_range(chunk);
    if (shelf_is_cut_[chunk.shelf] || !range || !options_.window.starts_after(range->latest()))
      return;
    shelf_is_cut_[chunk.shelf] = true;
    plan_.cut_streams.insert(lake_.listing.shelves[chunk.shelf].name());
  }

  void note_cut_streams(const SurveyedChunk& surveyed) {
    if (shelf_is_cut_[surveyed.chunk->shelf]) {
      for (const SchemaMessage* version : surveyed.schemas) {
        plan_.cut_streams.insert(version->stream->name);
      }
    }
    if (surveyed.is_ranged || !surveyed.loaded) return;
    for (const StreamContents& stream : surveyed.loaded->contents.streams) {
      if (stream.has_data_before_window) plan_.cut_streams.insert(stream.stream->name);
    }
  }

  LakeSession& lake_;
  Resumption& resumption_;
  const ReplayOptions& options_;
  Log& log_;
  ShelfChoice shelves_;
  std::vector<bool> shelf_is_cut_;
  std::vector<std::optional<Instant>> shelf_done_before_;
  Plan plan_;
};

}  // namespace

Plan make_plan(LakeSession& lake, Resumption& resumption, const ReplayOptions& options, Log& log) {
  return Planner(lake, resumption, options, log).run();
}

}  // namespace singerlake
