#include <chrono>
#include <optional>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/program_main.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/tap_program.hpp"
#include "singerlake/replay/discovery.hpp"
#include "singerlake/replay/replay.hpp"

namespace singerlake {
namespace {

void log_summary(const ReplaySummary& summary, std::chrono::duration<double> elapsed, Log& log) {
  for (const auto& [stream, records] : summary.records_by_stream) {
    log.info(fmt::format("{}: {}", stream, counted(records, "record")));
  }
  if (summary.peak_spill_size > 0) {
    log.info(fmt::format("used {} of temporary disk; a higher memory_limit would need less",
                         format_size(summary.peak_spill_size)));
  }
  log.info(fmt::format("replayed {} ({}) from {} of {} in {:.2f} s",
                       counted(summary.records, "record"), format_size(summary.bytes),
                       summary.chunks_read, counted(summary.chunks_listed, "chunk"),
                       elapsed.count()));
}

void run_tap(const Invocation& call) {
  const auto start = std::chrono::steady_clock::now();
  const Settings settings = load_settings(call);
  const ReplayOptions options = replay_options(settings, call);
  const bool discovers = call.command_line.has("--discover");
  const State state = discovers ? State() : read_state(call);
  const auto dead_letter = settings.has("dead_letter")
                               ? open_for_writing(settings, "dead_letter", call.log, call.stop)
                               : nullptr;
  const auto open = [&] { return open_lake(settings, call.log, call.stop); };
  Progress progress;
  std::optional<ProgressBar> bar;
  if (!options.scope.follows()) bar.emplace(progress, call.log);
  const auto store =
      discovers ? open() : restating_if_stopped(options.output, state, call.output, open);
  Workers workers(options.resources);
  const ReplayContext context{*store, options, workers, call.log, progress, call.stop};

  if (discovers) return discover(context, call.output);
  const auto send_records = options.scope.follows() ? follow : replay;
  const ReplaySummary summary = call.command_line.last("--test") == "schema"
                                    ? replay_schemas(context, state, call.output)
                                    : send_records(context, state, dead_letter.get(), call.output);
  log_summary(summary, std::chrono::steady_clock::now() - start, call.log);
}

}  // namespace
}  // namespace singerlake

int main(int argc, char** argv) {
  return singerlake::program_main(singerlake::tap_program(), argc, argv, singerlake::run_tap);
}
