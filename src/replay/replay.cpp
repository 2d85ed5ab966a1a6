#include "singerlake/replay/replay.hpp"

#include <algorithm>

#include "singerlake/base/stop.hpp"
#include "singerlake/replay/chunk_queue.hpp"
#include "singerlake/replay/emitter.hpp"
#include "singerlake/replay/fault_budget.hpp"
#include "singerlake/replay/merge_heap.hpp"
#include "singerlake/replay/merge_meter.hpp"
#include "singerlake/replay/superseded.hpp"

namespace singerlake {
namespace {

// The merging thread. It only compares and writes; the workers have done the rest.
class Merge {
 public:
  Merge(LakeSession& lake, const Plan& plan, const ReplayOptions& options, Emitter& emitter,
        Output& output, FaultBudget& faults, Metrics& metrics, Progress& progress)
      : faults_(faults),
        listing_(lake.listing),
        plan_(plan),
        options_(options),
        emitter_(emitter),
        output_(output),
        metrics_(metrics),
        queue_(plan, lake.loader, lake.pool, options.memory.read_ahead,
               options.extent == Extent::everything),
        meter_(plan, progress) {}

  void run(const std::stop_token& stop) {
    for (const SurveyedChunk* chunk : plan_.faulty_unranged) {
      if (chunk->loaded) pass_over_faults(*chunk, chunk->loaded->contents);
    }
    while (emitter_.record_count() != options_.limit && step()) throw_if_stopped(stop);
  }

  Notices notices;
  std::size_t chunks_read = 0;

 private:
  // False once nothing is left.
  bool step() {
    const Position* next_chunk = queue_.next_position();
    if (next_chunk != nullptr && (heap_.empty() || *next_chunk < heap_.top_position())) {
      open_next_chunk();
    } else if (!heap_.empty()) {
      take_stretch(next_chunk);
    } else {
      return false;
    }
    return true;
  }

  void open_next_chunk() {
    if (!queue_.next_is_ready()) output_.flush();  // The target can work while we wait.
    ChunkQueue::Opened opened = queue_.take();
    if (opened.contents) {
      if (plan_.chunks[opened.rank]->is_ranged)
        pass_over_faults(*plan_.chunks[opened.rank], *opened.contents);
      ++chunks_read;
      notices.add(opened.contents->notices);
      emitter_.on_chunk_opened(*plan_.chunks[opened.rank], *opened.contents);
      meter_.on_chunk_opened(opened.rank, opened.contents->bytes_to_send);
    }
    for (auto& run : opened.runs) heap_.push(std::move(run), opened.rank);
  }

  void pass_over_faults(const SurveyedChunk& chunk, const ChunkContents& contents) {
    if (!contents.faults) return;
    if (!emitter_.was_opened_before(chunk, contents)) faults_.spend_on(chunk, *contents.faults);
    emitter_.on_faults(chunk, contents, listing_.shelves[chunk.chunk->shelf]);
  }

  void take_stretch(const Position* barrier) {
    Run& run = heap_.top();
    const std::size_t rank = heap_.top_position().chunk_rank;
    const ChunkOrder& chunk = plan_.chunks[rank]->order;
    auto entries = run.upcoming().first(
        heap_.winning_stretch(barrier, most_at_once(*heap_.top_position().stream)));
    const Label& label = *entries.front().label;

    const std::size_t unwanted = has_its_sample(*label.stream)
                                     ? entries.size()
                                     : emitter_.count_already_sent(entries, chunk);
    if (unwanted > 0) {
      entries = entries.first(unwanted);
    } else {
      emitter_.send(entries, chunk, run.lines(entries.size()));
      if (label.type == MessageType::record) after_records();
    }
    meter_.on_passed(rank, run.size_of_first(entries.size()), emitter_.record_count());
    heap_.pop_from_top(entries.size());
  }

  // A stretch must end where a STATE is due, or the run is.
  std::size_t most_at_once(const Stream& stream) const {
    if (options_.extent == Extent::sample) return 1;
    const std::uint64_t room = emitter_.room_for(stream);
    return options_.limit ? std::min(room, *options_.limit - emitter_.record_count()) : room;
  }

  void after_records() {
    if (options_.extent == Extent::sample) {
      queue_.drop_if([this](const SurveyedChunk& chunk) { return has_given_its_samples(chunk); });
    } else if (emitter_.record_count() >= next_look_at_clock_) {
      next_look_at_clock_ = emitter_.record_count() + 1000;
      if (metrics_.is_due()) metrics_.report_records(emitter_.records_by_stream());
    }
  }

  bool has_its_sample(const Stream& stream) {
    return options_.extent == Extent::sample && emitter_.has_sent_records(stream);
  }

  bool has_given_its_samples(const SurveyedChunk& chunk) {
    return !chunk.schemas.empty() && std::ranges::all_of(chunk.schemas, [&](const auto* version) {
      return has_its_sample(*version->stream);
    });
  }

  FaultBudget& faults_;
  const Listing& listing_;
  const Plan& plan_;
  const ReplayOptions& options_;
  Emitter& emitter_;
  Output& output_;
  Metrics& metrics_;
  ChunkQueue queue_;
  MergeHeap heap_;
  MergeMeter meter_;
  std::uint64_t next_look_at_clock_ = 0;
};

// For the steps before the merge. A stop in one of them ends with the state that we were given.
auto restating_if_stopped(const ReplayOptions& options, Output& output, const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped && options.extent == Extent::everything) {
      output.write_lines(options.state.line() + '\n');
      output.flush();
    }
    throw;
  }
}

}  // namespace

ReplaySummary replay(const Store& store, const ReplayOptions& options, ByteSink& sink, Log& log,
                     Progress& progress, const std::stop_token& stop) {
  Metrics metrics(log);
  Output output(sink);
  LakeSession lake(store, options, log, progress, stop);
  Resumption resumption(lake, options, log);
  const Plan plan = restating_if_stopped(options, output,
                                         [&] { return make_plan(lake, resumption, options, log); });
  FaultBudget faults(store, options, lake.loader.fault_space(), log);
  Emitter emitter(plan, resumption, options, lake.pool, output, faults, log);
  if (options.extent == Extent::schemas) {
    emitter.send_planned_schemas();
    emitter.finish();
    return {.bytes = output.bytes_written(), .chunks_listed = lake.listing.chunks.size()};
  }

  Foresight foresight;
  std::uint64_t disk_for_keys = 0;
  if (options.batch) foresight.date_times = emitter.planned_date_times();
  if (options.latest_only && options.extent == Extent::everything) {
    disk_for_keys = restating_if_stopped(options, output, [&] {
      return find_superseded(lake, plan, options, progress, stop, foresight);
    });
  }
  lake.loader.set_foresight(std::move(foresight));

  Merge merge(lake, plan, options, emitter, output, faults, metrics, progress);
  const auto close = [&](bool succeeded) {
    emitter.finish();
    merge.notices.report(log);
    faults.log_summary();
    metrics.report_records(emitter.records_by_stream());
    metrics.report_duration(succeeded);
  };
  try {
    merge.run(stop);
    emitter.send_missing_schemas();
  } catch (const Error&) {
    if (!output.has_failed()) close(false);
    throw;
  }
  close(true);
  return {emitter.records_by_stream(), emitter.record_count(),
          output.bytes_written(),      lake.listing.chunks.size(),
          merge.chunks_read,           std::max(disk_for_keys, lake.loader.peak_spill_size())};
}

}  // namespace singerlake
