#include "singerlake/cli/commands.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/duration.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/progress_bar.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/tap_program.hpp"
#include "singerlake/cli/user_file.hpp"
#include "singerlake/inspect/combine.hpp"
#include "singerlake/inspect/overview.hpp"
#include "singerlake/inspect/schemas.hpp"
#include "singerlake/inspect/status.hpp"
#include "singerlake/inspect/verify.hpp"
#include "singerlake/inspect/work_plan.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

Terminal terminal_of_stdout() {
  std::optional<std::string> locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!locale) locale = environment_variable(name);
  }
  return {.has_colour = ::isatty(STDOUT_FILENO) != 0 && !environment_variable("NO_COLOR") &&
                        environment_variable("TERM") != "dumb",
          .has_unicode = letters_of(locale.value_or("")).find("utf8") != std::string::npos};
}

// The lake, opened as a replay with the same settings would open it, and a page for the result.
class Inspector {
 public:
  explicit Inspector(const Invocation& call)
      : call_(call),
        settings_(load_settings(call)),
        options_(reading_options(settings_, call)),
        store_(open_lake(settings_, call.log, call.stop)),
        workers_(options_.resources),
        bar_(std::in_place, progress_, call.log, true) {}

  ReplayContext context() {
    return {*store_, options_, workers_, call_.log, progress_, call_.stop};
  }
  // As it can be named from any folder.
  std::string lake() const { return absolute_lake(settings_); }

  void show_text(const std::string& text) {
    bar_.reset();
    call_.output.write(text);
  }

  void show(const Json& json) {
    show_text(call_.command_line.has("--json") ? to_string(json, JsonStyle::pretty) + '\n'
                                               : page.text());
  }

  Page page{terminal_of_stdout()};

 private:
  const Invocation& call_;
  Settings settings_;
  ReplayOptions options_;
  std::unique_ptr<Store> store_;
  Workers workers_;
  Progress progress_;
  std::optional<ProgressBar> bar_;
};

void run_ls(const Invocation& call) {
  Inspector inspector(call);
  const bool with_chunks = call.command_line.has("--chunks");
  const auto taps = overview_of(inspector.context(), read_state(call), with_chunks);
  print(taps, with_chunks, inspector.page);
  inspector.show(to_json(taps, with_chunks));
}

std::optional<double> seconds_of_flag(const CommandLine& command_line, const std::string& flag) {
  const auto text = command_line.last(flag);
  if (!text) return std::nullopt;
  Setting{flag, SettingType::duration}.check(Json::string(*text));
  return parse_duration(*text).value_or(std::chrono::seconds(0)).count();
}

void run_status(const Invocation& call) {
  const StatusLimits limits{seconds_of_flag(call.command_line, "--max-age"),
                            seconds_of_flag(call.command_line, "--max-lag")};
  const bool has_state = call.command_line.has("--state");
  if (limits.max_lag && !has_state)
    throw Error(ErrorKind::usage, "--max-lag needs --state FILE, the last state of the consumer");
  Inspector inspector(call);
  const auto streams =
      status_of(inspector.context(), has_state ? std::optional(read_state(call)) : std::nullopt,
                Instant::now());
  print(streams, limits, inspector.page);
  inspector.show(to_json(streams));
  check_limits(streams, limits);
}

void run_verify(const Invocation& call) {
  Inspector inspector(call);
  const Verification result = verify(inspector.context(), call.command_line.has("--records"));
  print(result, inspector.page);
  inspector.show(to_json(result));
  if (const std::uint64_t count = result.findings.fault_count())
    throw Error(ErrorKind::rejected, "the lake has " + counted(count, "fault"));
}

void run_schemas(const Invocation& call) {
  const auto gate = call.command_line.last("--fail-on");
  if (gate && !is_one_of(*gate, {"widening", "breaking"})) {
    throw Error(ErrorKind::usage,
                "--fail-on must be widening or breaking, but is " + excerpt(*gate));
  }
  Inspector inspector(call);
  const SchemaReport report = report_schemas(inspector.context(), inspector.page);
  inspector.show(report.json);
  const std::size_t count =
      report.count_at_least(gate == "widening" ? ChangeClass::widening : ChangeClass::breaking);
  if (gate && count > 0)
    throw Error(ErrorKind::rejected,
                fmt::format("--fail-on {} is met by {}", *gate, counted(count, "change")));
}

void run_plan(const Invocation& call) {
  const Setting workers{"workers", SettingType::count};
  const std::int64_t count =
      workers.from_text(call.command_line.last("--workers").value_or("")).as_integer().value_or(0);
  if (count < 1 || count > 99'999)
    throw Error(ErrorKind::usage, "plan needs --workers N, with N from 1 to 99999");
  Inspector inspector(call);
  inspector.show_text(
      to_string(plan_work(inspector.context(), inspector.lake(), count), JsonStyle::pretty) + '\n');
}

void run_combine(const Invocation& call) {
  if (!call.command_line.has("--state")) {
    throw Error(ErrorKind::usage, "combine needs --state FILE, once for each unit of the plan");
  }
  std::vector<State> states;
  for (const std::string& path : call.command_line.all("--state")) {
    read_user_file(path, "state", call.stop,
                   [&](std::string_view text) { states.push_back(State::parse(text)); });
  }
  Inspector inspector(call);
  inspector.show_text(printable(combine_states(inspector.context(), states).value()) + '\n');
}

Command command(const std::string& name, std::string description, std::vector<std::string> examples,
                std::vector<Flag> flags, std::function<void(const Invocation&)> body) {
  for (std::string& example : examples) example.insert(0, "singerlake " + name + ' ');
  return {name,
          {.name = "singerlake " + name,
           .description = std::move(description),
           .examples = std::move(examples),
           .flags = with_common_flags(std::move(flags)),
           .settings = settings_for_inspection(),
           .environment_prefixes = {"TAP_SINGERLAKE_"}},
          std::move(body)};
}

}  // namespace

std::vector<Command> singerlake_commands() {
  const Flag json{"--json", "", "Print one JSON object, for programs."};
  return {
      command("ls", "Shows each stream's size and span, with a timeline.",
              {"--lake DIR", "--lake DIR --chunks --state state.json"},
              {{"--chunks", "", "List each file too, and why a replay would read or skip it."},
               {"-s,--state", "FILE", "Show what a replay from this state would read."},
               json},
              run_ls),
      command("status", "Shows how fresh each stream is, and how far a consumer is behind.",
              {"--lake DIR --state state.json", "--lake DIR --state state.json --max-lag 1d"},
              {{"-s,--state", "FILE", "Show what a replay from this state has still to send."},
               {"--catalog", "FILE", "Show only the streams that this catalog selects."},
               {"--max-age", "DURATION", "Exit with 1 if a stream's newest record is older."},
               {"--max-lag", "DURATION", "Exit with 1 if the consumer is further behind."},
               json},
              run_status),
      command("verify", "Reads everything, and reports what would stop or mislead a load.",
              {"--lake DIR", "--config tap.json --records --json"},
              {{"--records", "",
                "Also validate each record against the schema that it was stored under."},
               {"--catalog", "FILE", "Check what a replay with this catalog would send."},
               json},
              run_verify),
      command(
          "schemas", "Shows each stream's schema versions, and what changed.",
          {"--lake DIR --stream orders", "--lake DIR --start-date 2024-03-01 --fail-on breaking"},
          {{"--fail-on", "widening|breaking", "Exit with 1 if a change is at least that bad."},
           json},
          run_schemas),
      command("plan", "Splits a replay into units of work of about equal size, as JSON.",
              {"--lake DIR --workers 8"},
              {{"--workers", "N", "How many units will run at once. Required."},
               {"--catalog", "FILE", "Plan only what this catalog selects."},
               json},
              run_plan),
      command("combine", "Makes the states of a plan's units into one, for an unsharded tap.",
              {"--config tap.json --state 1.json --state 2.json"},
              {{"-s,--state", "FILE", "The last state of one unit. Repeat it for each."}},
              run_combine),
  };
}

Program singerlake_program(const std::vector<Command>& commands) {
  Program program{
      .name = "singerlake",
      .description = "Inspects an archive of Singer messages.",
      .flags = {{"--version", "", "Print the version."},
                {"-h,--help", "", "Print this help, or after a command, that command's."}}};
  for (const Command& each : commands) {
    program.examples.push_back(each.program.examples.front());
    program.commands.push_back({each.name, "", each.program.description});
  }
  return program;
}

}  // namespace singerlake
