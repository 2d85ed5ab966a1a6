#include <cerrno>
#include <chrono>
#include <optional>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "singerlake/base/file.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/postgres_program.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/postgres/load.hpp"
#include "singerlake/postgres/stored_state.hpp"

namespace singerlake {
namespace {

void use_as_stdin(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::dup2(file.get(), STDIN_FILENO) < 0)
    throw Error(ErrorKind::usage, system_failure("cannot open --input " + path, errno).what());
}

void log_summary(const postgres::LoadSummary& summary, const WritableStore* dead_letter,
                 std::chrono::duration<double> elapsed, Log& log) {
  std::uint64_t total = 0;
  for (const auto& [stream, records] : summary.records_by_stream) {
    log.info(fmt::format("{}: {}", stream, counted(records, "record")));
    total += records;
  }
  if (summary.rejected > 0) {
    log.warn(fmt::format("skipped {}{}", counted(summary.rejected, "line"),
                         dead_letter != nullptr ? ", kept in " + dead_letter->location("")
                                                : "; set dead_letter to keep such lines"));
  }
  log.info(fmt::format("loaded {} into {} in {:.2f} s", counted(total, "record"),
                       counted(summary.records_by_stream.size(), "table"), elapsed.count()));
}

void run_postgres_target(const Invocation& call) {
  const auto start = std::chrono::steady_clock::now();
  const Settings settings = load_settings(call);
  const postgres::LoadOptions options = load_options(settings);
  const bool prints_state = call.command_line.has("--last-state");
  if (prints_state && options.state_id.empty()) {
    throw Error(ErrorKind::usage, "--last-state needs the setting state_id")
        .with_remedy("Give it the same config as the load");
  }
  if (const auto path = call.command_line.last("--input")) use_as_stdin(*path);
  const auto dead_letter = settings.has("dead_letter")
                               ? open_for_writing(settings, "dead_letter", call.log, call.stop)
                               : nullptr;
  postgres::Connection connection(connection_options(settings), call.log, call.stop);
  if (prints_state)
    return call.output.write(postgres::StoredState(connection, options).read() + '\n');

  if (::isatty(STDIN_FILENO) != 0)
    call.log.warn("reading messages from the terminal; pipe a tap into this program");
  StandardInput input;
  Progress progress;
  // Behind a pipe, the end is unknown and the tap has the terminal.
  std::optional<ProgressBar> bar;
  if (input.fraction_read()) bar.emplace(progress, call.log);
  const postgres::LoadSummary summary = postgres::load(
      input, connection, options, dead_letter.get(), call.output, call.log, progress, call.stop);
  log_summary(summary, dead_letter.get(), std::chrono::steady_clock::now() - start, call.log);
}

}  // namespace
}  // namespace singerlake

int main(int argc, char** argv) {
  return singerlake::program_main(singerlake::postgres_program(), argc, argv,
                                  singerlake::run_postgres_target);
}
