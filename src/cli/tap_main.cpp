#include <chrono>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/program_main.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/tap_program.hpp"
#include "singerlake/json/write.hpp"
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
  const auto open = [&] { return open_lake(settings, call.log, call.stop); };

  Progress progress;
  const ProgressBar bar(progress, call.log);
  if (call.command_line.has("--discover")) {
    const Json catalog = discover(*open(), options, call.log, progress, call.stop);
    call.output.write(to_string(catalog, JsonStyle::pretty) + '\n');
    return;
  }
  const auto store = restating_if_stopped(options, call.output, open);
  const ReplaySummary summary = replay(*store, options, call.output, call.log, progress, call.stop);
  log_summary(summary, std::chrono::steady_clock::now() - start, call.log);
}

}  // namespace
}  // namespace singerlake

int main(int argc, char** argv) {
  return singerlake::program_main(singerlake::tap_program(), argc, argv, singerlake::run_tap);
}
