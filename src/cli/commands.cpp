#include "singerlake/cli/commands.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/duration.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/cli/lake_command.hpp"
#include "singerlake/cli/maintenance_commands.hpp"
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

void run_ls(const Invocation& call) {
  OpenLake lake(call);
  const bool with_chunks = call.command_line.has("--chunks");
  const auto taps = overview_of(lake.context(), read_state(call), with_chunks);
  print(taps, with_chunks, lake.page);
  lake.show(to_json(taps, with_chunks));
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
  OpenLake lake(call);
  const auto streams = status_of(
      lake.context(), has_state ? std::optional(read_state(call)) : std::nullopt, Instant::now());
  print(streams, limits, lake.page);
  lake.show(to_json(streams));
  check_limits(streams, limits);
}

void run_verify(const Invocation& call) {
  OpenLake lake(call);
  const Verification result = verify(lake.context(), call.command_line.has("--records"));
  print(result, lake.page);
  lake.show(to_json(result));
  if (const std::uint64_t count = result.findings.fault_count())
    throw Error(ErrorKind::rejected, "the lake has " + counted(count, "fault"));
}

void emit_proto(const Invocation& call) {
  const auto path = call.command_line.last("--numbers");
  if (call.command_line.last("--emit") != "proto" || !path || call.command_line.has("--json") ||
      call.command_line.has("--fail-on")) {
    throw Error(ErrorKind::usage,
                "--emit proto and --numbers FILE go together, and without --json or --fail-on")
        .with_remedy("For example, --emit proto --numbers numbers.json");
  }
  ProtoNumbers numbers;
  if (std::error_code error; std::filesystem::exists(*path, error) || error) {
    read_user_file(*path, "numbers", call.stop,
                   [&](std::string_view text) { numbers = read_proto_numbers(text); });
  }
  const std::uint64_t before = digest_of(write_proto_numbers(numbers));
  OpenLake lake(call);
  const std::string definition = define_in_proto(lake.context(), numbers);
  // The numbers are stored first, so that nobody can use one that is not on record.
  if (const std::string after = write_proto_numbers(numbers); digest_of(after) != before)
    replace_user_file(*path, after);
  lake.show_text(definition);
}

void run_schemas(const Invocation& call) {
  if (call.command_line.has("--emit") || call.command_line.has("--numbers"))
    return emit_proto(call);
  const auto gate = call.command_line.last("--fail-on");
  if (gate && !is_one_of(*gate, {"widening", "breaking"})) {
    throw Error(ErrorKind::usage,
                "--fail-on must be widening or breaking, but is " + excerpt(*gate));
  }
  OpenLake lake(call);
  const SchemaReport report = report_schemas(lake.context(), lake.page);
  lake.show(report.json);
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
  OpenLake lake(call);
  CallingSink output([&](std::string_view text) { lake.show_text(std::string(text)); });
  plan_work(lake.context(), lake.absolute_path(), count, output);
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
  OpenLake lake(call);
  lake.show_text(printable(combine_states(lake.context(), states).value()) + '\n');
}

}  // namespace

std::vector<Command> singerlake_commands() {
  const Flag json = json_flag();
  std::vector<Command> commands{
      lake_command("ls", "Shows each stream's size and span, with a timeline.",
                   {"--lake DIR", "--lake DIR --chunks --state state.json"},
                   {{"--chunks", "", "List each file too, and why a replay would read or skip it."},
                    {"-s,--state", "FILE", "Show what a replay from this state would read."},
                    json},
                   run_ls),
      lake_command("status", "Shows how fresh each stream is, and how far a consumer is behind.",
                   {"--lake DIR --state state.json", "--lake DIR --state state.json --max-lag 1d"},
                   {{"-s,--state", "FILE", "Show what a replay from this state has still to send."},
                    {"--catalog", "FILE", "Show only the streams that this catalog selects."},
                    {"--max-age", "DURATION", "Exit with 1 if a stream's newest record is older."},
                    {"--max-lag", "DURATION", "Exit with 1 if the consumer is further behind."},
                    json},
                   run_status),
      lake_command("verify", "Reads everything, and reports what would stop or mislead a load.",
                   {"--lake DIR", "--config tap.json --records --json"},
                   {{"--records", "",
                     "Also validate each record against the schema that it was stored under."},
                    {"--catalog", "FILE", "Check what a replay with this catalog would send."},
                    json},
                   run_verify),
      lake_command(
          "schemas", "Shows each stream's schema versions, and what changed.",
          {"--lake DIR --stream orders", "--lake DIR --start-date 2024-03-01 --fail-on breaking",
           "--lake DIR --emit proto --numbers numbers.json"},
          {{"--fail-on", "widening|breaking", "Exit with 1 if a change is at least that bad."},
           {"--emit", "proto", "Print a Protobuf definition of the merged schemas."},
           {"--numbers", "FILE", "The record of its field numbers, which the command extends."},
           json},
          run_schemas),
      lake_command("plan", "Splits a replay into units of work of about equal size, as JSON.",
                   {"--lake DIR --workers 8"},
                   {{"--workers", "N", "How many units will run at once. Required."},
                    {"--catalog", "FILE", "Plan only what this catalog selects."},
                    json},
                   run_plan),
      lake_command("combine", "Makes the states of a plan's units into one, for an unsharded tap.",
                   {"--config tap.json --state 1.json --state 2.json"},
                   {{"-s,--state", "FILE", "The last state of one unit. Repeat it for each."}},
                   run_combine),
  };
  std::ranges::move(maintenance_commands(), std::back_inserter(commands));
  return commands;
}

Program singerlake_program(const std::vector<Command>& commands) {
  Program program{
      .name = "singerlake",
      .description = "Inspects and maintains an archive of Singer messages.",
      .flags = {{"--version", "", "Print the version."},
                {"-h,--help", "", "Print this help, or after a command, that command's."}}};
  for (const Command& each : commands) {
    program.examples.push_back(each.program.examples.front());
    program.commands.push_back({each.name, "", each.program.description});
  }
  return program;
}

}  // namespace singerlake
