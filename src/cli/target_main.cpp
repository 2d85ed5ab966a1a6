#include <chrono>
#include <optional>

#include <fmt/format.h>
#include <unistd.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/program_main.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/target_program.hpp"
#include "singerlake/ingest/ingest.hpp"
#include "singerlake/lake/outer_lake.hpp"

namespace singerlake {
namespace {

void refuse_inner_folder(const Settings& settings, const std::string& tap_id,
                         const Invocation& call) {
  if (!may_lie_within_lake(absolute_lake(settings), tap_id)) return;
  std::optional<std::string> chunk;
  try {
    chunk = chunk_of_outer_lake(*open_lake(settings, call.log, call.stop), tap_id);
  } catch (const Error&) {
    return;  // It may not be there yet. If anything else is wrong, the writer will say so.
  }
  if (!chunk) return;
  throw Error(ErrorKind::usage, fmt::format("{} is not a lake's root, since it holds {}",
                                            settings.text("lake"), *chunk))
      .with_remedy("Set lake to the folder that has raw/ in it");
}

void run_target(const Invocation& call) {
  const auto start = std::chrono::steady_clock::now();
  const Settings settings = load_settings(call);
  const IngestOptions options = ingest_options(settings);
  refuse_inner_folder(settings, options.tap_id, call);
  const auto store = open_for_writing(settings, "lake", call.log, call.stop);
  if (::isatty(STDIN_FILENO) != 0)
    call.log.warn("reading messages from the terminal; pipe a tap into this program");

  StandardInput input;
  Progress progress;
  // Behind a pipe, the end is unknown and the tap has the terminal.
  std::optional<ProgressBar> bar;
  if (input.fraction_read()) bar.emplace(progress, call.log);
  const IngestSummary summary =
      ingest(input, *store, options, call.output, call.log, progress, call.stop);

  for (const auto& [stream, records] : summary.records_by_stream) {
    call.log.info(fmt::format("{}: {}", stream, counted(records, "record")));
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  call.log.info(fmt::format("stored {} in {} ({}) in {:.2f} s", counted(summary.records, "record"),
                            counted(summary.chunks, "chunk"), format_size(summary.bytes),
                            elapsed.count()));
}

}  // namespace
}  // namespace singerlake

int main(int argc, char** argv) {
  return singerlake::program_main(singerlake::target_program(), argc, argv, singerlake::run_target);
}
