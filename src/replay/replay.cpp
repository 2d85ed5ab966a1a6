#include "singerlake/replay/replay.hpp"

#include <algorithm>
#include <memory>

#include "singerlake/replay/emit/batch_sink.hpp"
#include "singerlake/replay/emit/emitter.hpp"
#include "singerlake/replay/emit/line_sink.hpp"
#include "singerlake/replay/merge/merge.hpp"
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

}  // namespace

ReplaySummary replay(const ReplayContext& context, const State& state, WritableStore* dead_letter,
                     ByteSink& out) {
  const ReplayOptions& options = context.options;
  const auto before_output = [&](const auto& step) {
    return restating_if_stopped(options.output, state, out, step);
  };
  Metrics metrics(context.log);
  Output output(out);
  const auto sink = make_sink(context, output);

  // The survey reads some chunks in full. It can keep their runs for the merge, unless the runs
  // depend on the plan, as they do with a row encoder or latest_only.
  LoadRequest request{.copies_bad_lines = dead_letter != nullptr};
  if (sink->passes_lines_through() && !options.scope.latest_only)
    request.product = LoadRequest::Product::runs;
  Snapshot lake = before_output([&] { return Snapshot(context, {.load = request}); });
  Resumption resumption(lake, options.scope, state);
  const Plan plan = before_output([&] { return make_plan(lake, resumption); });
  FaultBudget faults(context, dead_letter);
  Emitter emitter(lake, plan, resumption, *sink, faults, metrics);

  request.product = LoadRequest::Product::runs;
  if (!sink->passes_lines_through())
    request.make_encoder = sink->row_encoder(emitter.planned_schemas());
  if (options.scope.latest_only && !options.output.limit_per_stream)
    request.superseded = before_output([&] { return find_superseded(lake, plan); });

  Merge merge(lake, plan, request, emitter);
  try {
    emitter.start();
    merge.run(context.stop);
    emitter.send_missing_schemas();
  } catch (const Error&) {
    if (output.has_failed()) throw;
    emitter.finish();
    emitter.log_report(false);
    throw;
  }
  emitter.finish();
  emitter.log_report(true);
  const std::uint64_t disk_for_keys = request.superseded ? request.superseded->peak_disk_size : 0;
  return {
      .records_by_stream = emitter.records_by_stream(),
      .records = emitter.record_count(),
      .bytes = output.bytes_written(),
      .chunks_listed = lake.listing.chunks.size(),
      .chunks_read = emitter.chunks_opened(),
      .peak_spill_size = std::max(disk_for_keys, context.workers.spill.peak_size()),
      .parallel_merges = merge.parallel_blocks(),
      .state = emitter.state(),
  };
}

ReplaySummary replay_schemas(const ReplayContext& context, const State& state, ByteSink& out) {
  Metrics metrics(context.log);
  Output output(out);
  const auto sink = make_sink(context, output);
  Snapshot lake(context, {});
  Resumption resumption(lake, lake.scope, state);
  const Plan plan = make_plan(lake, resumption);
  FaultBudget faults(context, nullptr);
  Emitter(lake, plan, resumption, *sink, faults, metrics).send_planned_schemas();
  sink->finish();
  return {.bytes = output.bytes_written(), .chunks_listed = lake.listing.chunks.size()};
}

}  // namespace singerlake
