#include "singerlake/cli/tap_program.hpp"

#include "singerlake/base/error.hpp"
#include "singerlake/cli/common_settings.hpp"

namespace singerlake {
namespace {

SettingsTable tap_settings() {
  using enum SettingType;
  return with_common_settings({
      {.name = "lake",
       .type = path,
       .help = "The lake's root, its raw folder, a tap's or a stream's folder, or one file.",
       .required = true},
      {"tap_id", text, "Which tap's data to replay, if the lake has several."},
      {"streams", names, "The streams to replay, by name or glob. Unset means all."},
      {"start_date", time, "Replay records from this time on."},
      {"end_date", time, "Replay records before this time."},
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
      {"trust_file_names", boolean,
       "Take a chunk's time range from its name. false reads every file for it first.", "true"},
  });
}

}  // namespace

Program tap_program() {
  return {
      .name = "tap-singerlake",
      .description = "Replays an archive of Singer messages in time order.",
      .examples = {"tap-singerlake --lake DIR | target-postgres --config postgres.json",
                   "tap-singerlake --lake DIR --stream orders --start-date 2024-03-01",
                   "tap-singerlake --config tap.json --end-date 2024-04-01"},
      .flags = with_common_flags({}),
      .settings = tap_settings(),
  };
}

ReplayOptions replay_options(const Settings& settings) {
  ReplayOptions options;
  options.tap_id = settings.text("tap_id");
  options.streams = settings.names("streams");
  options.time_zone = settings.zone("timezone");
  const auto start = settings.time("start_date", options.time_zone);
  const auto end = settings.time("end_date", options.time_zone);
  if (start && end && *end < *start) {
    throw Error(ErrorKind::usage,
                "end_date, " + to_string(*end) + ", is before start_date, " + to_string(*start));
  }
  options.window = {start, end};
  options.schema_mode = settings.choice<SchemaMode>("schema_mode");
  options.activation = settings.choice<ActivationMode>("activate_version");
  options.trust_file_names = settings.boolean("trust_file_names");

  options.memory = plan_memory(settings.size("memory_limit"), thread_count(settings));
  options.temp_dir = temp_dir(settings);
  options.max_line_size = max_line_size(settings);
  return options;
}

}  // namespace singerlake
