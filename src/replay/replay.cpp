#include "singerlake/replay/replay.hpp"

#include <algorithm>

#include "singerlake/replay/merge/merge.hpp"
#include "singerlake/replay/plan/superseded.hpp"

namespace singerlake {

ReplaySummary replay(const Store& store, const ReplayOptions& options, ByteSink& sink, Log& log,
                     Progress& progress, const std::stop_token& stop) {
  Metrics metrics(log);
  Output output(sink);
  LakeSession lake = restating_if_stopped(
      options, sink, [&] { return LakeSession(store, options, log, progress, stop); });
  Resumption resumption(lake, options, log);
  const Plan plan = restating_if_stopped(options, sink,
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
    disk_for_keys = restating_if_stopped(options, sink, [&] {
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
          merge.chunks_read,           std::max(disk_for_keys, lake.loader.peak_spill_size()),
          merge.parallel_merges};
}

}  // namespace singerlake
