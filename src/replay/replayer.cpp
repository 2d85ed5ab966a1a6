#include "singerlake/replay/replayer.hpp"

#include <algorithm>
#include <utility>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/replay/emit/batch_sink.hpp"
#include "singerlake/replay/emit/deletions.hpp"
#include "singerlake/replay/merge/merge.hpp"
#include "singerlake/replay/plan/name_check.hpp"
#include "singerlake/replay/plan/superseded.hpp"

namespace singerlake {
namespace {

std::unique_ptr<RecordSink> make_sink(const ReplayContext& context, Output& output) {
  const ReplayOptions& options = context.options;
  if (options.output.batch)
    return std::make_unique<BatchSink>(*options.output.batch, options.transform, context.workers,
                                       output);
  return std::make_unique<LineSink>(output, options.output.state_interval);
}

// What a pass knows before it sends anything.
struct PlannedPass {
  PlannedPass(const ReplayContext& context, SurveyRequest request, Listing listing,
              const State& state, const DrainedStreams* drained)
      : lake(context, std::move(request), std::move(listing)),
        resumption(lake, lake.scope, state, drained),
        plan(make_plan(lake, resumption)) {}

  Snapshot lake;
  Resumption resumption;
  const Plan plan;
};

std::unique_ptr<PlannedPass> plan_pass(const ReplayContext& context, const LoadRequest& request,
                                       const State& state, const DrainedStreams* drained,
                                       HistoryCache& histories) {
  const Scope& scope = context.options.scope;
  auto pass = std::make_unique<PlannedPass>(
      context, SurveyRequest{.load = request, .stays_whole = out_of_reach(scope, state)},
      list_lake(context.store, scope.tap_id, context.log, scope.streams.narrowing(), &histories),
      state, drained);
  if (!pass->plan.needs_originals) return pass;
  Listing listing = pass->lake.listing;
  pass.reset();
  return std::make_unique<PlannedPass>(context, SurveyRequest{.load = request}, std::move(listing),
                                       state, drained);
}

}  // namespace

Replayer::Replayer(const ReplayContext& context, State state, WritableStore* dead_letter,
                   ByteSink& out)
    : context_(context),
      state_(std::move(state)),
      keeps_bad_lines_(dead_letter != nullptr),
      metrics_(context.log),
      output_(out),
      sink_(make_sink(context, output_)),
      faults_(context, dead_letter) {
  note_bookmarked_streams();
  if (!context.options.scope.follows()) return;
  // A FULL_TABLE stream starts afresh once in a run, and not once in every pass.
  drained_.emplace();
  for (const State given = state_; const auto& [stream, bookmark] : given.bookmarks()) {
    if (context.options.scope.streams.selects(stream) &&
        context.options.transform.is_full_table(stream))
      state_.erase(stream);
  }
}

void Replayer::catch_up() {
  ASSERT(can_go_on());
  while (make_pass()) {
  }
}

// Returns whether another pass must follow at once.
bool Replayer::make_pass() {
  const ReplayOptions& options = context_.options;
  const auto before_output = [&](const auto& step) {
    try {
      return step();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::stopped) send_state();
      throw;
    }
  };

  if (!has_checked_names_) before_output([&] { check_names(context_); });
  has_checked_names_ = true;

  // The survey reads some chunks in full. It can keep their runs for the merge, unless the runs
  // depend on the plan, as they do with a row encoder or latest_only.
  LoadRequest request{.copies_bad_lines = keeps_bad_lines_};
  if (sink_->passes_lines_through() && !options.scope.latest_only)
    request.product = LoadRequest::Product::runs;
  const auto pass = before_output([&] {
    return plan_pass(context_, request, state_, drained_ ? &*drained_ : nullptr, histories_);
  });
  Snapshot& lake = pass->lake;
  const Resumption& resumption = pass->resumption;
  const Plan& plan = pass->plan;
  Emitter emitter(lake, plan, resumption, *sink_, faults_, metrics_, sent_);

  request.product = LoadRequest::Product::runs;
  if (!sink_->passes_lines_through())
    request.make_encoder =
        sink_->row_encoder(std::bind_front(&Emitter::visit_planned_schemas, &emitter));
  if (options.scope.latest_only && !options.output.limit_per_stream)
    before_output([&] { choose_latest(lake, plan, resumption, request); });

  Merge merge(lake, plan, request, emitter);
  has_begun_ = true;
  try {
    emitter.start(request.deletions);
    merge.run(context_.stop);
    emitter.on_merge_ended();
  } catch (const Error& error) {
    if (!output_.has_failed()) finish_pass(emitter, error.kind() == ErrorKind::stopped);
    throw;
  }
  finish_pass(emitter, false);

  const std::uint64_t disk_for_keys = request.superseded ? request.superseded->peak_disk_size : 0;
  totals_.peak_spill_size =
      std::max({totals_.peak_spill_size, disk_for_keys, context_.workers.spill.peak_size()});
  totals_.parallel_merges += merge.parallel_blocks();
  totals_.chunks_listed = lake.listing.chunks.size();
  const bool goes_on = emitter.needs_another_pass() && options.output.sends_state();
  if (!has_reached_limit() && (goes_on || drained_)) drained_ = resumption.drained_streams(state_);
  return goes_on && !has_reached_limit();
}

// Reads the plan's chunks a first time, and adds to `request` which records to leave out.
void Replayer::choose_latest(Snapshot& lake, const Plan& plan, const Resumption& resumption,
                             LoadRequest& request) {
  std::vector<ChunkContents> contents;
  request.superseded = find_superseded(lake, plan, lake.scope.drop_deleted ? &contents : nullptr);
  if (!lake.scope.drop_deleted) return;
  Deletions deletions = find_deletions(lake, plan, resumption, contents);
  note_bookmarked_streams();
  deletions.bookmarked_streams = bookmarked_streams_;
  request.deletions = std::make_shared<Deletions>(std::move(deletions));
}

void Replayer::note_bookmarked_streams() {
  for (const auto& [stream, bookmark] : state_.bookmarks()) {
    if (!is_one_of(bookmark, {"{}", "null"})) bookmarked_streams_.insert(stream);
  }
}

// A run sends a last STATE in any case. But of the passes that follow a lake, many have no news.
void Replayer::finish_pass(Emitter& emitter, bool is_stopped) {
  is_finishing_ = true;
  emitter.release_rows();
  if (!context_.options.scope.follows() || is_stopped || emitter.has_sent() ||
      emitter.state() != state_)
    emitter.send_state();
  sink_->finish();
  is_finishing_ = false;
  state_ = emitter.state();
  totals_.chunks_read += emitter.chunks_opened();
  emitter.finish();
}

void Replayer::send_state() {
  if (!context_.options.output.sends_state()) return;
  sink_->checkpoint(state_.line() + '\n');
  sink_->finish();
}

void Replayer::log_metrics_if_due() {
  if (metrics_.is_due()) metrics_.report_records(sent_.records_by_stream);
}

void Replayer::log_report(bool succeeded) {
  // An error that comes before any work, or that concerns the output, is best left to stand alone.
  if (!succeeded && (!has_begun_ || !can_go_on())) return;
  faults_.log_summary();
  metrics_.report_records(sent_.records_by_stream);
  metrics_.report_duration(succeeded);
}

ReplaySummary Replayer::summary() const {
  ReplaySummary summary = totals_;
  summary.records_by_stream = sent_.records_by_stream;
  summary.records = sent_.records;
  summary.bytes = output_.bytes_written();
  summary.state = state_;
  return summary;
}

void Replayer::send_schemas() {
  check_names(context_);
  Snapshot lake(context_, {});
  Resumption resumption(lake, lake.scope, state_);
  const Plan plan = make_plan(lake, resumption);
  Emitter(lake, plan, resumption, *sink_, faults_, metrics_, sent_).send_planned_schemas();
  sink_->finish();
  totals_.chunks_listed = lake.listing.chunks.size();
}

}  // namespace singerlake
