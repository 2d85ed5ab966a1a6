#include "singerlake/cli/tap_program.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/user_file.hpp"
#include "singerlake/s3/address.hpp"

namespace singerlake {
namespace {

SettingsTable tap_settings() {
  using enum SettingType;
  return with_common_settings({
      {.name = "lake",
       .type = path,
       .help = "The lake's root, its raw folder, a tap's or a stream's folder, or one file: a path "
               "or an s3:// URL.",
       .required = true},
      {"tap_id", text, "Which tap's data to read, if the lake has several."},
      {"streams", names, "The streams to read, by name or glob. Unset means all."},
      {"start_date", time, "Read records from this time on."},
      {"end_date", time, "Read records before this time."},
      {"schema_mode",
       choice,
       "Send one SCHEMA that fits every version, or each as it was stored.",
       "merged",
       {"merged", "as_written"}},
      {"activate_version",
       choice,
       "When to send ACTIVATE_VERSION. auto withholds it for a version that may be incomplete.",
       "auto",
       {"auto", "always", "never"}},
      {"late_chunks",
       choice,
       "What to do about a chunk that arrives behind a bookmark. auto rewinds a stream that has a "
       "key, and appends to one that has none.",
       "auto",
       {"auto", "append", "append_or_fail", "rewind", "skip", "fail"}},
      {"follow", boolean, "Keep running, and send new chunks as they arrive.", "false"},
      {"poll_interval", duration,
       "How many seconds follow waits between looks at the lake. Unset means 1 on disk and 10 on "
       "S3."},
      {"trust_file_names", boolean,
       "Take a chunk's time range from its name. false reads every file for it first.", "true"},
      {.name = "limit", .type = count, .help = "Stop after this many records.", .least = 0},
      {"state_interval", count,
       "How many records to send between STATE messages. Unset means 10000, or more if the state "
       "is large."},
      {"add_record_metadata", boolean,
       "Add _sdc_source_file, _sdc_source_lineno and _sdc_stored_at to each record.", "false"},
      {"sanitize", boolean,
       "Repair what targets refuse: NaN, Infinity, NULs, lone surrogates and invalid schemas.",
       "false"},
      {"renames", object,
       R"(New names, as in {"users": {"stream": "people", "properties": {"Id": "id"}}}.)"},
      {.name = "where",
       .type = object,
       .help = R"(Send only the records that match, as in {"orders": {"customer_id": 42}}.)",
       .may_be_replaced = false},
      {.name = "mask",
       .type = object,
       .help = R"(Hide values, as in {"orders": {"email": "hash", "phone": "null"}}.)",
       .may_be_replaced = false},
      {.name = "mask_secret",
       .type = text,
       .help = "The secret under which mask computes its hashes.",
       .is_secret = true},
      {"keys", object, R"(The key for every version of a stream, as in {"events": ["event_id"]}.)"},
      {.name = "stream_maps", .type = object, .is_flag = false},
      {"latest_only", boolean, "Send only the last record of each key.", "false"},
      {"drop_deleted", boolean,
       "With latest_only, leave out the rows that were deleted. It is for new destinations.",
       "false"},
      {"shard", text, "Send only share i of n, as in 0/4. All records of a key are in one share."},
      {"batch_config", object,
       "Write records to files, and send BATCH messages. {} takes the defaults."},
      {"column_types", object,
       R"x(Types for columns of Arrow batches, as in {"orders": {"total": "decimal(38,6)"}}.)x"},
      {"unscaled_numbers",
       choice,
       "The type, in Arrow batches, of a number with no declared scale. Neither rounds a value.",
       "text",
       {"text", "double"}},
      {"dead_letter", path,
       "A folder or s3:// URL that receives the lines and chunks skipped under max_errors."},
  });
}

std::optional<std::uint64_t> limit_per_stream(const CommandLine& command_line) {
  const auto test = command_line.last("--test");
  if (!test) return std::nullopt;
  if (is_one_of(*test, {"", "all"})) return 1;
  if (*test == "schema") return 0;
  throw Error(ErrorKind::usage, "--test takes no value, or schema, but was given " + *test);
}

std::chrono::duration<double> poll_interval(const Settings& settings) {
  if (!settings.has("poll_interval"))
    return std::chrono::seconds(is_s3_url(settings.text("lake")) ? 10 : 1);
  if (settings.duration("poll_interval").count() == 0)
    throw Error(ErrorKind::usage, "poll_interval must be above 0, such as 0.1 or 5m");
  return settings.duration("poll_interval");
}

Scope scope_of(const Settings& settings) {
  Scope scope{.tap_id = settings.text("tap_id"),
              .streams = {StreamPatterns(settings.names("streams"))},
              .time_zone = settings.zone("timezone")};
  const auto start = settings.time("start_date", scope.time_zone);
  const auto end = settings.time("end_date", scope.time_zone);
  if (start && end && *end < *start) {
    throw Error(ErrorKind::usage,
                "end_date, " + to_string(*end) + ", is before start_date, " + to_string(*start));
  }
  scope.window = {start, end};
  scope.trust_file_names = settings.boolean("trust_file_names");
  scope.shard = Shard::parse(settings.text("shard"));
  if (settings.has("shard") && !scope.shard) {
    throw Error(ErrorKind::usage, "shard must be i/n, with i from 0 to n - 1, but is " +
                                      excerpt(settings.text("shard")));
  }
  scope.late_chunks =
      settings.choice<LateChunks>("late_chunks", {{"auto", LateChunks::automatic},
                                                  {"append", LateChunks::append},
                                                  {"append_or_fail", LateChunks::append_or_fail},
                                                  {"rewind", LateChunks::rewind},
                                                  {"skip", LateChunks::skip},
                                                  {"fail", LateChunks::fail}});
  scope.max_errors = max_errors(settings);
  return scope;
}

// Meltano leaves every null out of the config file, so a value that the user meant to hide would go
// out. Its variable for the setting still has the null, as in {"users.phone": null}.
void refuse_null_dropped_by_meltano(std::string_view setting, const std::string& variable,
                                    std::string_view spelling) {
  const Json flattened = Json::parse(environment_variable(variable).value_or("{}"));
  for (const auto& [name, value] : flattened.members()) {
    if (!value.is_null() || name.find('.') == std::string::npos) continue;
    throw Error(ErrorKind::usage,
                fmt::format("{}.{} is a bare null, which Meltano does not pass to the tap", setting,
                            excerpt(name)))
        .with_remedy(fmt::format("In meltano.yml, write {} in its place", spelling));
  }
}

void refuse_unusable_choices(const Settings& settings) {
  refuse_null_dropped_by_meltano("mask", "MELTANO_EXTRACT_MASK", "'null' with quotes");
  refuse_null_dropped_by_meltano("where", "MELTANO_EXTRACT_WHERE", "the list [null]");
  if (!settings.object("stream_maps").members().empty()) {
    throw Error(ErrorKind::usage, "stream_maps is not supported, so its maps would not be applied")
        .with_remedy(
            "Use the settings where, mask, keys and renames, or put one of Meltano's mappers "
            "between the tap and the target");
  }
  if (settings.boolean("drop_deleted") && !settings.boolean("latest_only")) {
    throw Error(
        ErrorKind::usage,
        "drop_deleted needs latest_only, or the earlier records of a deleted row would be sent")
        .with_remedy("Add --latest-only, or set latest_only: true");
  }
  if (settings.has("mask_secret")) return;
  for (const auto& [stream, entries] : PropertySetting::mask(settings.object("mask")).streams) {
    if (std::ranges::none_of(entries,
                             [](const auto& entry) { return entry.value.text() == "hash"; }))
      continue;
    throw Error(
        ErrorKind::usage,
        R"(a mask of "hash" needs mask_secret, or anyone could test guesses against the hashes)")
        .with_remedy(
            "Set mask_secret to a long random text, such as `openssl rand -hex 32` prints");
  }
}

}  // namespace

Program tap_program() {
  return {
      .name = "tap-singerlake",
      .description = "Replays an archive of Singer messages in time order.",
      .examples = {"tap-singerlake --lake DIR | target-postgres --config postgres.json",
                   "tap-singerlake --lake DIR --stream orders --start-date 2024-03-01",
                   "tap-singerlake --config tap.json --discover > catalog.json",
                   "tap-singerlake --config tap.json --catalog catalog.json --state state.json"},
      .capabilities = {"about", "activate-version", "batch", "catalog", "discover", "properties",
                       "state", "structured-logging", "test"},
      .flags = with_singer_flags({
          {"-d,--discover", "", "Print the catalog of the whole lake."},
          {"--catalog", "FILE", "Replay the streams and properties that this catalog selects."},
          {"-p,--properties", "FILE", "The older name of --catalog."},
          {"-s,--state", "FILE", "Go on from this state."},
          {"--test", "[schema]", "Send one record of each stream, or only SCHEMA messages."},
      }),
      .settings = tap_settings(),
      .environment_prefixes = {"TAP_SINGERLAKE_"},
  };
}

SettingsTable settings_for_inspection() {
  SettingsTable table = tap_settings();
  for (Setting& setting : table) {
    setting.is_flag =
        setting.name.starts_with("s3_") || setting.name.starts_with("log_") ||
        is_one_of(setting.name, {"lake", "tap_id", "streams", "start_date", "end_date", "timezone",
                                 "trust_file_names", "renames", "sanitize", "threads",
                                 "memory_limit", "max_line_size"});
  }
  return table;
}

ReplayOptions reading_options(const Settings& settings, const Invocation& call) {
  ReplayOptions options{.scope = scope_of(settings)};
  options.transform = {
      .schema_mode = settings.choice<SchemaMode>(
          "schema_mode", {{"merged", SchemaMode::merged}, {"as_written", SchemaMode::as_written}}),
      .renames = Renames(settings.object("renames")),
      .sanitize = settings.boolean("sanitize")};
  options.use_where(settings.object("where"));
  options.use_mask(settings.object("mask"));
  options.use_keys(settings.object("keys"));
  const CommandLine& command_line = call.command_line;
  const auto path = command_line.last(command_line.has("--catalog") ? "--catalog" : "--properties");
  if (path && !command_line.has("--discover")) options.use_catalog(read_catalog(*path, call.stop));
  options.resources = {plan_memory(settings.size("memory_limit") - memory_for_store(settings),
                                   thread_count(settings),
                                   settings.boolean("latest_only") || settings.has("batch_config")),
                       temp_dir(settings), max_line_size(settings)};
  return options;
}

ReplayOptions replay_options(const Settings& settings, const Invocation& call) {
  refuse_unusable_choices(settings);
  ReplayOptions options = reading_options(settings, call);
  if (const Window& window = options.scope.window; window.start && window.start == window.end)
    call.log.warn("the window is empty, since end_date is exclusive and equals start_date");
  options.scope.latest_only = settings.boolean("latest_only");
  options.scope.drop_deleted = settings.boolean("drop_deleted");
  options.transform.mask_secret = settings.text("mask_secret");
  options.transform.add_record_metadata = settings.boolean("add_record_metadata");
  OutputOptions& output = options.output;
  output.activation =
      settings.choice<ActivationMode>("activate_version", {{"auto", ActivationMode::automatic},
                                                           {"always", ActivationMode::always},
                                                           {"never", ActivationMode::never}});
  if (settings.has("batch_config")) {
    output.batch.emplace(settings.object("batch_config"), options.resources.temp_dir).has_doubles =
        settings.choice<bool>("unscaled_numbers", {{"text", false}, {"double", true}});
  }
  options.use_column_types(settings.object("column_types"));
  output.limit = settings.count("limit");
  output.limit_per_stream = limit_per_stream(call.command_line);
  if (settings.boolean("follow") && !output.limit_per_stream &&
      !call.command_line.has("--discover"))
    options.scope.poll_interval = poll_interval(settings);
  output.state_interval = settings.count("state_interval").value_or(10'000);
  output.spaces_out_large_states = !settings.has("state_interval") || output.batch;
  return options;
}

State read_state(const Invocation& call) {
  State state;
  if (const auto path = call.command_line.last("--state"))
    read_user_file(*path, "state", call.stop,
                   [&](std::string_view text) { state = State::parse(text); });
  return state;
}

}  // namespace singerlake
