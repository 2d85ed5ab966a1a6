#include "singerlake/cli/program_main.hpp"

#include <csignal>
#include <new>
#include <optional>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/about.hpp"
#include "singerlake/cli/stop_watcher.hpp"

namespace singerlake {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;
constexpr int exit_signal_base = 128;

void prepare_process() {
  // Otherwise the first file that we open would take the place of a closed stdout.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  // These should be errors that we report, not sudden deaths.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  // A larger pipe means fewer switches between its two ends. On a file this does nothing.
  for (const int pipe : {STDIN_FILENO, STDOUT_FILENO})
    ::fcntl(pipe, F_SETPIPE_SZ, static_cast<int>(mebibyte));
#ifdef M_MMAP_THRESHOLD
  // Large buffers must go back to the system when freed, or memory_limit would not hold.
  ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(mebibyte));  // NOLINT(concurrency-mt-unsafe)
  // Smaller ones are soon needed again, and fresh pages cost more than all the work on them.
  ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * mebibyte));  // NOLINT(concurrency-mt-unsafe)
#endif
}

// std::thread is the only source of a std::system_error with this code.
std::string describe_unexpected(const std::exception& error) {
  const auto* from_system = dynamic_cast<const std::system_error*>(&error);
  if (from_system != nullptr && from_system->code() == std::errc::resource_unavailable_try_again) {
    return "cannot start a thread. Lower the setting threads, or raise the limit on processes "
           "(ulimit -u, or the container's pids limit) or on virtual memory (ulimit -v)";
  }
  return fmt::format("unexpected failure: {}", error.what());
}

int report(const Error& error, int signal, Log& log) {
  if (error.kind() == ErrorKind::stopped && signal != 0) {
    log.warn(signal == SIGINT ? "stopped by SIGINT" : "stopped by SIGTERM");
    return exit_signal_base + signal;
  }
  const bool output_closed =
      error.kind() == ErrorKind::stopped || error.kind() == ErrorKind::output_closed;
  log.critical(output_closed ? "stdout was closed by its reader before the end" : error.what());
  const bool is_usage = error.kind() == ErrorKind::usage || error.kind() == ErrorKind::no_chunk;
  return is_usage ? exit_usage : exit_failure;
}

}  // namespace

int program_main(const Program& program, int argc, char** argv,
                 const std::function<void(const Invocation&)>& body) {
  prepare_process();
  DescriptorSink output(STDOUT_FILENO, "stdout");
  StderrSink errors;
  Log log(errors, std::string(split(program.name, ' ').front()));
  std::optional<StopWatcher> watcher;
  try {
    const CommandLine command_line = parse_command_line(program, {argv + 1, argv + argc});
    if (command_line.has("--help")) {
      output.write(help_text(program));
    } else if (command_line.has("--version")) {
      output.write(fmt::format("{} {}\n", split(program.name, ' ').front(), SINGERLAKE_VERSION));
    } else if (command_line.has("--about")) {
      output.write(about_text(program, command_line.last("--format").value_or("json")));
    } else {
      body({program, command_line, output, log, watcher.emplace(output, errors, log).token()});
    }
    output.check_stored();
    return 0;
  } catch (const Error& error) {
    return report(error, watcher ? watcher->signal() : 0, log);
  } catch (const std::bad_alloc&) {
    log.critical("out of memory. Lower memory_limit or threads");
  } catch (const std::exception& error) {
    log.critical(describe_unexpected(error));
  }
  return exit_failure;
}

}  // namespace singerlake
