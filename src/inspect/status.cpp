#include "singerlake/inspect/status.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/duration.hpp"
#include "singerlake/replay/plan/plan.hpp"

namespace singerlake {
namespace {

// Works out the status of one stream.
class StatusFinder {
 public:
  // `chunks` are the listing indexes of the stream's chunks in the window.
  StatusFinder(Snapshot& lake, std::string stream, std::vector<std::size_t> chunks)
      : lake_(lake), stream_(std::move(stream)), chunks_(std::move(chunks)) {
    std::ranges::sort(chunks_, {}, [this](std::size_t index) { return range_of(index).last; });
    // A writer stores a chunk with only a SCHEMA for a stream that had no record, and names it
    // after the time of writing.
    while (!chunks_.empty() && is_empty(chunks_.back())) chunks_.pop_back();
    for (auto index = chunks_.rbegin(); index != chunks_.rend() && range_of(*index).last > newest_;
         ++index)
      newest_ = std::max(newest_, std::optional(end_of(*index)));
  }

  std::optional<std::int64_t> age(Instant now) const {
    return newest_ ? std::optional(std::max<std::int64_t>(0, now.seconds - *newest_))
                   : std::nullopt;
  }

  Backlog backlog(const Plan& plan, const StreamStart& start) {
    Backlog result;
    std::optional<std::int64_t> earliest;
    std::set<const RewrittenChunk*> counted_files;
    for (const std::size_t index : chunks_) {
      if (plan.reasons_to_skip[index] != nullptr || !is_pending(index, start)) continue;
      const RewrittenChunk* file = lake_.listing.chunks[index].rewritten;
      if (file == nullptr || counted_files.insert(file).second) {
        ++result.chunks;
        result.bytes += file != nullptr ? file->size : size_of(index);
      }
      const bool is_late = start.append && start.append->is_unseen(lake_.listing.chunks[index]);
      const std::int64_t from =
          start.after && !is_late ? start.after->time.seconds : range_of(index).first;
      earliest = std::min(earliest.value_or(from), from);
    }
    if (!earliest || !newest_) return result;
    const std::int64_t window_start = lake_.scope.window.start.value_or(Instant{*earliest}).seconds;
    result.lag = std::max<std::int64_t>(1, *newest_ - std::max(*earliest, window_start));
    return result;
  }

 private:
  bool is_empty(std::size_t index) {
    const SecondRange range = range_of(index);
    const bool may_be_empty = !lake_.loader.trusted_range(lake_.listing.chunks[index]) ||
                              (range.first == range.last && size_of(index) <= 64 * kibibyte);
    return may_be_empty && !last_message_in(index) && !is_damaged(index);
  }

  // Returns whether the chunk's name tells the second of its last message in the window.
  bool is_named_exactly(std::size_t index) const {
    const Chunk& chunk = lake_.listing.chunks[index];
    return lake_.loader.trusted_range(chunk) && chunk.removal() == nullptr &&
           !lake_.scope.window.ends_by(range_of(index).latest());
  }

  bool is_pending(std::size_t index, const StreamStart& start) {
    const Chunk& chunk = lake_.listing.chunks[index];
    if (start.append && start.append->deferred.contains(&chunk)) return true;
    const SecondRange range = range_of(index);
    if (is_named_exactly(index) && (!start.after || range.last > start.after->time.seconds))
      return true;
    if (chunk.removal() != nullptr && !lake_.scope.window.ends_by(range.latest()) &&
        (!start.after || range.first > start.after->time.seconds))
      return true;
    const auto last = last_message_in(index);
    // A run with max_errors has passed a damaged chunk that starts behind its bookmark.
    if (!last) return is_damaged(index) && (!start.after || range.earliest() > start.after->time);
    return !start.after || *last > *start.after || start.turn_at(*last, chunk) == Turn::late;
  }

  // Returns the place of the stream's last message in the window. This reads the chunk.
  std::optional<Mark> last_message_in(std::size_t index) {
    lake_.survey.examine({&index, 1});
    lake_.survey.read_whole({&index, 1});
    const SurveyedChunk& surveyed = *lake_.survey.find(index);
    if (!surveyed.loaded) return std::nullopt;
    const StreamContents* found = surveyed.loaded->contents.find(stream_);
    if (found == nullptr || !found->last_to_send) return std::nullopt;
    return Mark{found->last_to_send->time, surveyed.order, found->last_to_send->line_number};
  }

  bool is_damaged(std::size_t index) const {
    const SurveyedChunk& surveyed = *lake_.survey.find(index);
    return !surveyed.loaded || (surveyed.faults() != nullptr && !surveyed.faults()->lines);
  }

  // A file whose name has no range may hold several streams, which each end at their own time.
  std::int64_t end_of(std::size_t index) {
    const SecondRange range = range_of(index);
    if (is_named_exactly(index)) return range.last;
    const auto last = last_message_in(index);
    return last ? last->time.seconds : range.first;
  }

  SecondRange range_of(std::size_t index) const {
    const SurveyedChunk* surveyed = lake_.survey.find(index);
    return surveyed != nullptr ? surveyed->order.range
                               : lake_.listing.chunks[index].named_range.value_or(SecondRange());
  }

  std::uint64_t size_of(std::size_t index) {
    lake_.survey.stat({&index, 1});
    return lake_.survey.stat_of(index).size;
  }

  Snapshot& lake_;
  std::string stream_;
  std::vector<std::size_t> chunks_;
  std::optional<std::int64_t> newest_;
};

std::map<std::string, std::vector<std::size_t>> chunks_by_stream(Snapshot& lake,
                                                                 const State& state) {
  // A folder's old chunks are not opened, so the bookmark has to say whose they are.
  std::map<std::string, std::string> owners;
  for (const auto& [stream, text] : state.bookmarks())
    owners.emplace(Json::from_checked(text)["filed_as"].text(), stream);
  owners.erase("");

  std::map<std::string, std::vector<std::size_t>> result;
  for (std::size_t index = 0; index < lake.listing.chunks.size(); ++index) {
    const Chunk& chunk = lake.listing.chunks[index];
    const auto range = lake.loader.trusted_range(chunk);
    for (std::string stream :
         streams_in(lake.survey.find(index), lake.listing.folders[chunk.folder_index],
                    lake.scope.streams)) {
      if (range && owners.contains(stream)) stream = owners.at(stream);
      if (!lake.scope.streams.selects(stream)) continue;
      std::vector<std::size_t>& chunks = result[stream];
      if (chunk.original != nullptr && chunk.original->line_count == 0) continue;
      if (!range || lake.scope.window.overlaps(range->earliest(), range->latest()))
        chunks.push_back(index);
    }
  }
  return result;
}

std::string label_of(const StreamStatus& status, const std::vector<StreamStatus>& all) {
  return all.front().tap_id == all.back().tap_id ? status.stream
                                                 : status.tap_id + '/' + status.stream;
}

}  // namespace

std::vector<StreamStatus> status_of(const ReplayContext& context, const std::optional<State>& state,
                                    Instant now) {
  // A consumer that is stuck on a fault or a late chunk is what a user runs `status` to see.
  const auto& [store, given, workers, log, progress, stop] = context;
  ReplayOptions options = given;
  options.scope.max_errors.reset();
  if (options.scope.late_chunks == LateChunks::fail)
    options.scope.late_chunks = LateChunks::automatic;

  const State bookmarks = state.value_or(State());
  std::vector<StreamStatus> result;
  const auto add_tap = [&](Snapshot& lake) {
    Resumption resumption(lake, lake.scope, bookmarks);
    const Plan plan = make_plan(lake, resumption);
    for (auto& [stream, chunks] : chunks_by_stream(lake, bookmarks)) {
      StatusFinder finder(lake, stream, std::move(chunks));
      result.push_back({lake.listing.tap_id, stream, finder.age(now)});
      if (state) result.back().backlog = finder.backlog(plan, resumption.start_of(stream));
    }
  };
  for_each_tap({store, options, workers, log, progress, stop}, add_tap, {.reads_headers = false},
               bookmarks);
  return result;
}

void check_limits(const std::vector<StreamStatus>& streams, const StatusLimits& limits) {
  std::vector<std::string> old;
  std::vector<std::string> behind;
  for (const StreamStatus& status : streams) {
    const auto with = [&](std::int64_t seconds) {
      return fmt::format("{} ({})", label_of(status, streams), format_duration(seconds));
    };
    if (limits.is_too_old(status)) old.push_back(with(status.age.value_or(0)));
    if (limits.is_too_far_behind(status))
      behind.push_back(with(status.backlog.value_or(Backlog()).lag));
  }
  std::vector<std::string> complaints;
  if (!old.empty())
    complaints.push_back("the newest record is older than --max-age in " + list_for_people(old));
  if (!behind.empty())
    complaints.push_back("the consumer is further behind than --max-lag in " +
                         list_for_people(behind));
  if (!complaints.empty())
    throw Error(ErrorKind::rejected, fmt::format("{}", fmt::join(complaints, "; ")));
}

Json to_json(const std::vector<StreamStatus>& streams) {
  Json list = Json::array();
  for (const StreamStatus& status : streams) {
    const auto& backlog = status.backlog;
    list.items().push_back(
        Json::object({{"tap_id", name_to_json(status.tap_id)},
                      {"stream", name_to_json(status.stream)},
                      {"age", status.age ? Json::integer(*status.age) : Json()},
                      {"pending_chunks", backlog ? Json::count(backlog->chunks) : Json()},
                      {"pending_bytes", backlog ? Json::count(backlog->bytes) : Json()},
                      {"lag", backlog ? Json::integer(backlog->lag) : Json()}}));
  }
  return versioned({{"streams", std::move(list)}});
}

void print(const std::vector<StreamStatus>& streams, const StatusLimits& limits, Page& page) {
  using enum Page::Ink;
  constexpr std::size_t label_end = 32;
  const auto cell = [](const std::string& text) { return fmt::format("{:>12}", text); };
  page.add("STREAM", faint).tab_to(label_end).add(cell("AGE"), faint);
  if (!streams.empty() && streams.front().backlog)
    page.add(cell("PENDING") + cell("SIZE") + cell("LAG"), faint);
  page.end_line();
  for (const StreamStatus& status : streams) {
    page.add(label_of(status, streams)).tab_to(label_end);
    page.add(cell(status.age ? format_duration(*status.age) : "no record"),
             limits.is_too_old(status) ? red : plain);
    if (const auto& backlog = status.backlog) {
      page.add(cell(std::to_string(backlog->chunks)) + cell(format_size(backlog->bytes)));
      page.add(cell(format_duration(backlog->lag)), limits.is_too_far_behind(status) ? red : plain);
    }
    page.end_line();
  }
}

}  // namespace singerlake
