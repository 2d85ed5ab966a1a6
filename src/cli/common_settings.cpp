#include "singerlake/cli/common_settings.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/cli/user_file.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/s3/options.hpp"

namespace singerlake {
namespace {

// Parsing keeps only the last of the members that have one name.
void check_for_repeats(std::string_view config, const SettingsTable& table) {
  std::set<std::string> names;
  std::string scratch;
  for (json::Parts parts(json::skip_space(config)); const auto part = parts.next();) {
    const auto known =
        std::ranges::find(table, json::unquote(part->quoted_key, scratch), &Setting::name);
    if (known == table.end() || known->may_be_replaced) continue;
    if (!names.insert(known->name).second) throw given_twice(known->name);
    known->check_for_repeats(part->value);
  }
}

Json settings_in_file(const Program& program, const std::string& path,
                      const std::stop_token& stop) {
  Json values;
  read_user_file(path, "config", stop, [&](std::string_view text) {
    values = Json::parse(text);
    if (!values.is_object()) throw Error(ErrorKind::usage, "it must hold one JSON object, {...}");
    check_for_repeats(text, program.settings);
  });
  return values;
}

// For example, tap-singerlake takes start_date from TAP_SINGERLAKE_START_DATE.
Json settings_in_environment(const Program& program) {
  Json values = Json::object();
  const auto& prefixes = program.environment_prefixes;
  for (const std::string& prefix : prefixes) {
    for (const std::string& variable : environment_names()) {
      const auto text = environment_variable(variable);
      if (!text || !variable.starts_with(prefix) ||
          (prefix != prefixes.back() && variable.starts_with(prefixes.back())))
        continue;
      const std::string name = to_lower(variable.substr(prefix.size()));
      if (name.starts_with('_')) continue;  // Meltano sets these for itself, as in _select.
      const auto known = std::ranges::find(program.settings, name, &Setting::name);
      values.set(name, known != program.settings.end() ? known->from_text(*text) : Json());
    }
  }
  return values;
}

}  // namespace

std::vector<Flag> with_common_flags(std::vector<Flag> own) {
  own.insert(own.begin(),
             {"-c,--config", "FILE",
              "A JSON file of settings, or ENV to read the environment. Later ones win."});
  own.push_back({"--version", "", "Print the version."});
  own.push_back({"-h,--help", "", "Print this help."});
  return own;
}

std::vector<Flag> with_singer_flags(std::vector<Flag> own) {
  own.push_back({"--about", "", "Print the capabilities and settings."});
  own.push_back({"--format", "json|markdown", "The format of --about. Default: json."});
  return with_common_flags(std::move(own));
}

SettingsTable with_common_settings(SettingsTable own) {
  using enum SettingType;
  const SettingsTable common{
      {.name = "max_errors",
       .type = count,
       .help = "How many bad lines or damaged chunks to skip. -1 means no limit.",
       .default_text = "0",
       .least = -1},
      {"timezone", zone, "The IANA time zone of times that have no offset.", "UTC"},
      {"threads", count, "How many threads to work on. Unset means one for each usable core."},
      {"memory_limit", size, "Past this much memory, work goes to a temporary file.", "512MiB"},
      {"temp_dir", path, "The folder for temporary files. Unset means $TMPDIR, or /tmp."},
      {"max_line_size", size, "A longer line is a bad line. At most 1GiB.", "64MiB"},
      {"s3_endpoint_url", text,
       "The URL of an S3-compatible store. Unset means $AWS_ENDPOINT_URL, or AWS."},
      {"s3_region", text, "The bucket's region. Unset means $AWS_REGION, or the profile's."},
      {"s3_profile", text, "The AWS profile to use. Unset means $AWS_PROFILE, or default."},
      {"s3_timeout", duration, "Try a request again once it has stalled for this many seconds.",
       "30"},
      {"s3_sse", text,
       "The server-side encryption of new objects: AES256, aws:kms or aws:kms:dsse. Unset means "
       "the bucket's default."},
      {"s3_sse_kms_key_id", text,
       "The id, alias or ARN of the KMS key that encrypts new objects. It implies aws:kms."},
      {"s3_requester_pays", boolean, "Agree to pay for the requests to a Requester Pays bucket.",
       "false"},
      {"log_level",
       choice,
       "The lowest level to log.",
       "info",
       {"debug", "info", "warning", "error", "critical"}},
      {"log_format", choice, "json is Meltano's structured logging.", "text", {"text", "json"}},
  };
  own.insert(own.end(), common.begin(), common.end());
  return own;
}

Settings load_settings(const Invocation& call) {
  const auto& [program, command_line, output, log, stop] = call;
  std::vector<std::pair<Json, std::string>> sources;
  for (const std::string& path : command_line.all("--config")) {
    sources.emplace_back(
        path == "ENV" ? settings_in_environment(program) : settings_in_file(program, path, stop),
        path == "ENV" ? "the environment" : path);
  }
  sources.emplace_back(command_line.settings, "the command line");
  // The log format is set first, so that a wrong setting is already reported in that format.
  for (const auto& [values, source] : sources) {
    if (values["log_format"].text() == "json") log.configure({LogLevel::info, LogFormat::json});
  }

  Settings settings(program.settings);
  for (const auto& [values, source] : sources) settings.apply(values, source);
  using enum LogLevel;
  log.configure({settings.choice<LogLevel>("log_level", {{"debug", debug},
                                                         {"info", info},
                                                         {"warning", warning},
                                                         {"error", error},
                                                         {"critical", critical}}),
                 settings.choice<LogFormat>(
                     "log_format", {{"text", LogFormat::text}, {"json", LogFormat::json}})});
  for (const std::string& warning : settings.warnings()) log.warn(warning);
  settings.check_required();
  // This is only a check, so that a trial run on a local lake already finds a wrong value.
  Encryption::from_settings(settings.text("s3_sse"), settings.text("s3_sse_kms_key_id"));
  return settings;
}

std::optional<std::uint64_t> max_errors(const Settings& settings) {
  const std::int64_t count = settings.count("max_errors").value_or(0);
  return count < 0 ? std::nullopt : std::optional<std::uint64_t>(count);
}

std::size_t thread_count(const Settings& settings) {
  const auto given = settings.count("threads");
  return given ? static_cast<std::size_t>(*given) : usable_cores();
}

std::string temp_dir(const Settings& settings) {
  if (!settings.has("temp_dir")) return environment_variable("TMPDIR").value_or("/tmp");
  // The folder is checked now, because its first use may be hours away.
  std::string folder = expand_home(settings.text("temp_dir"));
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) {
    throw Error(ErrorKind::usage, "temp_dir must be a folder, but " + folder + " is none");
  }
  return folder;
}

std::size_t max_line_size(const Settings& settings) {
  const std::uint64_t size = settings.size("max_line_size");
  if (size > gibibyte) throw Error(ErrorKind::usage, "max_line_size must be at most 1GiB");
  return size;
}

}  // namespace singerlake
