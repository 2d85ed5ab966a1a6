#include "singerlake/replay/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/replay/shelf_choice.hpp"

namespace singerlake {
namespace {

class Planner {
 public:
  Planner(const Listing& listing, const ReplayOptions& options, const StreamFilter& filter,
          Survey& survey, Log& log)
      : listing_(listing),
        options_(options),
        filter_(filter),
        survey_(survey),
        log_(log),
        shelves_(listing, filter, options.window, survey),
        shelf_is_cut_(listing.shelves.size()) {}

  Plan run() {
    std::vector<std::size_t> candidates;
    for (std::size_t i = 0; i < listing_.chunks.size(); ++i) {
      if (passes_by_name(listing_.chunks[i])) candidates.push_back(i);
    }
    survey_.examine(candidates);
    shelves_.check_patterns_match();

    for (const std::size_t index : candidates) {
      SurveyedChunk& surveyed = *survey_.find(index);
      note_cut_streams(surveyed);
      if (passes_by_content(surveyed)) {
        plan_.chunks.push_back(&surveyed);
      } else if (surveyed.loaded) {
        surveyed.loaded->runs.reset();
      }
    }
    std::ranges::sort(plan_.chunks, {}, &SurveyedChunk::order);
    return std::move(plan_);
  }

 private:
  bool passes_by_name(const Chunk& chunk) {
    if (!shelves_.wants(chunk)) return skip(chunk, "its stream is not selected");
    if (!options_.trust_file_names || !chunk.named_range) return true;
    if (options_.window.starts_after(chunk.named_range->latest()) && !shelf_is_cut_[chunk.shelf]) {
      shelf_is_cut_[chunk.shelf] = true;
      plan_.cut_streams.insert(listing_.shelves[chunk.shelf].name());
    }
    return overlaps_window(chunk, *chunk.named_range);
  }

  bool passes_by_content(const SurveyedChunk& surveyed) {
    const Chunk& chunk = *surveyed.chunk;
    const Shelf& shelf = listing_.shelves[chunk.shelf];
    // Only the header of a ranged chunk is known, so a hint that it holds more is still heeded.
    const bool may_hold_more =
        surveyed.is_ranged && (surveyed.schemas.empty() || filter_.may_select(shelf));
    const auto is_selected = [&](const SchemaMessage* schema) {
      return filter_.selects(schema->stream->name);
    };
    if (!may_hold_more && !surveyed.schemas.empty() &&
        std::ranges::none_of(surveyed.schemas, is_selected)) {
      return skip(chunk, "it holds no selected stream");
    }
    return overlaps_window(chunk, surveyed.order.range);
  }

  void note_cut_streams(const SurveyedChunk& surveyed) {
    if (shelf_is_cut_[surveyed.chunk->shelf]) {
      for (const SchemaMessage* schema : surveyed.schemas) {
        plan_.cut_streams.insert(schema->stream->name);
      }
    }
    if (surveyed.is_ranged || !surveyed.loaded) return;
    for (const StreamContents& stream : surveyed.loaded->contents.streams) {
      if (stream.has_data_before_window) plan_.cut_streams.insert(stream.stream->name);
    }
  }

  bool overlaps_window(const Chunk& chunk, SecondRange range) {
    if (options_.window.starts_after(range.latest())) return skip(chunk, "it is before start_date");
    return !options_.window.ends_by(range.earliest()) || skip(chunk, "it is after end_date");
  }

  bool skip(const Chunk& chunk, std::string_view reason) {
    if (log_.shows(LogLevel::debug)) log_.debug(fmt::format("skipping {}: {}", chunk.key, reason));
    return false;
  }

  const Listing& listing_;
  const ReplayOptions& options_;
  const StreamFilter& filter_;
  Survey& survey_;
  Log& log_;
  ShelfChoice shelves_;
  std::vector<bool> shelf_is_cut_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const Listing& listing, const ReplayOptions& options, const StreamFilter& filter,
               Survey& survey, Log& log) {
  return Planner(listing, options, filter, survey, log).run();
}

}  // namespace singerlake
