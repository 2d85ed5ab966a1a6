#include "singerlake/replay/plan/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/replay/plan/folder_choice.hpp"

namespace singerlake {
namespace {

// The reason why a chunk is skipped, or null if it is not skipped.
using Reason = const char*;

class Planner {
 public:
  Planner(Snapshot& lake, Resumption& resumption)
      : lake_(lake),
        resumption_(resumption),
        log_(lake.context.log),
        folders_(lake),
        has_earlier_data_(lake.listing.folders.size()) {}

  Plan run() {
    survey_candidates();
    if (plan_.needs_originals || !resumption_.can_audit()) return {.needs_originals = true};
    folders_.check_choice(log_, lake_.loader.interner().stream_names());
    if (resumption_.audit()) survey_candidates();
    ASSERT(!plan_.needs_originals);
    resumption_.settle();

    const auto& chunks = lake_.listing.chunks;
    for (const Chunk& chunk : chunks) note_folder_with_earlier_data(chunk);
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
        if (lake_.scope.streams.selects(version->stream->name)) plan_.schemas.push_back(version);
      }
    }
    return std::move(plan_);
  }

 private:
  void survey_candidates() {
    folder_done_before_.clear();
    for (const StreamFolder& folder : lake_.listing.folders) {
      folder_done_before_.push_back(resumption_.done_before(folder));
    }
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < lake_.listing.chunks.size(); ++index) {
      if (reason_by_name(lake_.listing.chunks[index]) != nullptr) continue;
      candidates.push_back(index);
      plan_.needs_originals |= lake_.listing.chunks[index].is_whole_rewrite();
    }
    if (!plan_.needs_originals) lake_.survey.examine(candidates);
  }

  Reason reason_by_name(const Chunk& chunk) const {
    if (!folders_.wants(chunk)) return "its stream is not selected";
    if (!chunk.has_file() && !chunk.is_whole_rewrite()) return "its records have been removed";
    const auto range = lake_.loader.trusted_range(chunk);
    if (!range) return nullptr;
    return reason_by_range(*range,
                           resumption_.done_before(chunk, folder_done_before_[chunk.folder_index]));
  }

  Reason reason_by_range(SecondRange range, std::optional<Instant> done_before) const {
    if (lake_.scope.window.starts_after(range.latest())) return "it is before start_date";
    if (lake_.scope.window.ends_by(range.earliest())) return "it is after end_date";
    return range.latest() < done_before ? "it is before the bookmark" : nullptr;
  }

  Reason reason_by_content(const SurveyedChunk& surveyed) const {
    std::vector<std::optional<Instant>> done_before;
    for (const SchemaMessage* version : surveyed.schemas) {
      const std::string& stream = version->stream->name;
      if (lake_.scope.streams.selects(stream))
        done_before.push_back(resumption_.done_before(stream));
    }
    if (!done_before.empty()) {
      return reason_by_range(
          surveyed.order.range,
          resumption_.done_before(*surveyed.chunk, std::ranges::min(done_before)));
    }

    // The survey reads only the header of a ranged chunk. If the folder's name suggests a selected
    // stream, that stream may still come later in the file.
    const bool may_hold_more =
        surveyed.is_ranged &&
        lake_.scope.streams.may_select(lake_.listing.folders[surveyed.chunk->folder_index]);
    if (!may_hold_more && !surveyed.schemas.empty()) return "it holds no selected stream";
    return reason_by_range(surveyed.order.range, std::nullopt);
  }

  Reason admit(SurveyedChunk& surveyed) {
    note_streams_with_earlier_data(surveyed);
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

  void note_folder_with_earlier_data(const Chunk& chunk) {
    const auto range = lake_.loader.trusted_range(chunk);
    if (has_earlier_data_[chunk.folder_index] || !range ||
        !lake_.scope.window.starts_after(range->latest()))
      return;
    has_earlier_data_[chunk.folder_index] = true;
    plan_.streams_with_earlier_data.insert(lake_.listing.folders[chunk.folder_index].name());
  }

  void note_streams_with_earlier_data(const SurveyedChunk& surveyed) {
    if (has_earlier_data_[surveyed.chunk->folder_index]) {
      for (const SchemaMessage* version : surveyed.schemas) {
        plan_.streams_with_earlier_data.insert(version->stream->name);
      }
    }
    if (surveyed.is_ranged || !surveyed.loaded) return;
    for (const StreamContents& stream : surveyed.loaded->contents.streams) {
      if (stream.has_data_before_window)
        plan_.streams_with_earlier_data.insert(stream.stream->name);
    }
  }

  Snapshot& lake_;
  Resumption& resumption_;
  Log& log_;
  StreamFolderChoice folders_;
  std::vector<bool> has_earlier_data_;
  std::vector<std::optional<Instant>> folder_done_before_;
  Plan plan_;
};

}  // namespace

StaysWhole out_of_reach(const Scope& scope, const State& state) {
  if (!scope.trust_file_names) return {};
  // This only guesses. Resumption decides later whether a bookmark is valid, and whether it counts.
  const auto time_of_bookmark = [&state](const std::string& stream) {
    const auto text = state.bookmarks().find(stream);
    const auto time = text == state.bookmarks().end()
                          ? std::nullopt
                          : parse_time(Json::from_checked(text->second)["time"].text(), TimeZone());
    return time ? std::optional(time->instant) : std::nullopt;
  };
  return [&scope, time_of_bookmark, times = std::map<std::string, std::optional<Instant>>()](
             const StreamFolder& folder, SecondRange range) mutable {
    const auto [known, is_new] = times.try_emplace(folder.name());
    if (is_new) known->second = time_of_bookmark(folder.name());
    return range.latest() < known->second ||
           (!scope.window.overlaps(range.earliest(), range.latest()) &&
            !(range.earliest() <= known->second));
  };
}

Plan make_plan(Snapshot& lake, Resumption& resumption) {
  return Planner(lake, resumption).run();
}

}  // namespace singerlake
