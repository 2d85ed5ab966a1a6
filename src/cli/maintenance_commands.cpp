#include "singerlake/cli/maintenance_commands.hpp"

#include <algorithm>

#include "singerlake/base/text.hpp"
#include "singerlake/cli/lake_command.hpp"
#include "singerlake/cli/stores.hpp"
#include "singerlake/cli/user_file.hpp"
#include "singerlake/maintain/maintain.hpp"

namespace singerlake {
namespace {

// A tap's config is accepted, but only the settings in `flags` and the common ones are flags.
SettingsTable maintenance_settings(SettingsTable own,
                                   std::initializer_list<std::string_view> flags) {
  for (Setting& setting : settings_for_inspection()) {
    if (is_one_of(setting.name, {"streams", "start_date", "end_date", "trust_file_names",
                                 "sanitize", "renames", "keys", "temp_dir"}))
      setting.is_flag = setting.name == "temp_dir" || is_one_of(setting.name, flags);
    if (setting.name == "start_date") setting.help = "Leave the chunks before this time alone.";
    own.push_back(std::move(setting));
  }
  return own;
}

void maintain(const Invocation& call, OpenLake& lake,
              const std::function<MaintenanceReport(const MaintenanceContext&)>& command) {
  const auto store = open_for_writing(lake.settings(), "lake", call.log, call.stop);
  const MaintenanceReport report =
      command({lake.context(), *store, call.command_line.has("--apply")});
  print(report, lake.page);
  lake.show(to_json(report));
  if (report.skipped.empty()) return;
  throw Error(ErrorKind::rejected,
              counted(report.skipped.size(), "chunk") + " had to be left alone")
      .with_remedy("`singerlake verify` says more. Repair or remove the files, and run again");
}

void run_compact(const Invocation& call) {
  OpenLake lake(call);
  const Settings& settings = lake.settings();
  const Scope& scope = lake.context().options.scope;
  CompactOptions options{
      .span = settings.choice<Span>("span", {{"day", Span::day}, {"month", Span::month}}),
      .max_chunk_size = settings.size("max_chunk_size")};
  options.window = {scope.window.start,
                    settings.time("before", scope.time_zone)
                        .value_or(span_around(Instant::now().seconds, options.span).earliest())};
  if (settings.has("compression")) {
    options.codec = settings.choice<Codec>(
        "compression",
        {{"none", Codec::none}, {"bz2", Codec::bzip2}, {"gz", Codec::gzip}, {"zst", Codec::zstd}});
  }
  maintain(call, lake, [&](const auto& context) { return compact(context, options); });
}

Instant cutoff_of(const Settings& settings, const TimeZone& zone) {
  if (settings.has("before") == settings.has("older_than")) {
    throw Error(ErrorKind::usage,
                "expire needs either --before TIME or --older-than DURATION, and not both")
        .with_remedy("For example, --before 2024-01-01 or --older-than 365d");
  }
  if (const auto before = settings.time("before", zone)) return *before;
  // Anyone who writes 365 or 6m here means days or months, and would lose nearly everything.
  const std::string age = to_lower(trimmed(settings.text("older_than")));
  if (settings.duration("older_than").count() > 0 && (is_digit(age.back()) || age.ends_with('m'))) {
    throw Error(ErrorKind::usage, "--older-than " + excerpt(age) + " would mean seconds or minutes")
        .with_remedy("Give the unit d, h or s, as in 180d");
  }
  return {Instant::now().seconds -
          static_cast<std::int64_t>(settings.duration("older_than").count())};
}

void run_expire(const Invocation& call) {
  OpenLake lake(call);
  ExpireOptions options{cutoff_of(lake.settings(), lake.context().options.scope.time_zone),
                        lake.settings().choice<bool>("keep", {{"table", true}, {"none", false}})};
  for (const std::string& path : call.command_line.all("--state")) {
    read_user_file(path, "state", call.stop, [&](std::string_view text) {
      options.consumers.push_back({path, State::parse(text)});
    });
  }
  call.log.info("records before " + to_string(options.before) + " count as old");
  if (options.before > Instant::now())
    call.log.warn("that time is in the future, so every record is old");
  maintain(call, lake, [&](const auto& context) { return expire(context, options); });
}

// The conditions never come from a config, where the same name chooses what a consumer wants.
Json conditions_of(const Invocation& call) {
  const std::vector<std::string> texts = call.command_line.all("--where");
  if (texts.size() > 1) throw given_twice("--where");
  if (texts.empty()) {
    throw Error(ErrorKind::usage, "erase needs --where JSON")
        .with_remedy(R"(For example, --where '{"orders": {"customer_id": 42}}')");
  }
  const Setting& where = *std::ranges::find(call.program.settings, "where", &Setting::name);
  Json conditions = where.from_text(texts.front());
  where.check(conditions);
  return conditions;
}

void run_erase(const Invocation& call) {
  const Json where = conditions_of(call);
  OpenLake lake(call);
  maintain(call, lake, [&](const auto& context) { return erase(context, where); });
}

}  // namespace

std::vector<Command> maintenance_commands() {
  using enum SettingType;
  const Flag apply{"--apply", "", "Change the lake. Without this, only show what would change."};
  return {
      lake_command("compact", "Joins small chunks into larger ones.",
                   {"--lake DIR --apply", "--lake DIR --span month --compression zst"},
                   {apply, json_flag()}, run_compact,
                   maintenance_settings(
                       {{"before", time,
                         "Join only chunks before this time. Unset means before the current span."},
                        {"span",
                         choice,
                         "Join no chunks across the edge of this period, in UTC.",
                         "day",
                         {"day", "month"}},
                        {"max_chunk_size", size,
                         "The largest size of a joined chunk before compression.", "32MiB"},
                        {"compression",
                         choice,
                         "How to compress joined chunks. Unset means as their newest part was.",
                         "",
                         {"none", "bz2", "gz", "zst"}}},
                       {"streams", "start_date"})),
      lake_command(
          "expire", "Drops old records, but keeps those that the table still needs.",
          {"--lake DIR --older-than 365d --apply",
           "--lake DIR --stream events --before 2024-01-01 --keep none"},
          {{"-s,--state", "FILE", "Refuse to drop what this consumer has not read. Repeatable."},
           apply,
           json_flag()},
          run_expire,
          maintenance_settings(
              {{"before", time, "Records before this time are old."},
               {"older_than", duration, "Records of more than this age are old, as in 365d."},
               {"keep",
                choice,
                "table keeps the old records that are still rows of the table.",
                "table",
                {"table", "none"}}},
              {"streams", "renames", "keys"})),
      lake_command(
          "erase", "Removes matching records, and every other version of their keys.",
          {R"(--lake DIR --where '{"events": {"customer_id": 42}}' --apply)"},
          {{"--where", "JSON", "The records to remove, written as for the tap's where. Required."},
           apply,
           json_flag()},
          run_erase, maintenance_settings({}, {"renames", "keys"})),
  };
}

}  // namespace singerlake
