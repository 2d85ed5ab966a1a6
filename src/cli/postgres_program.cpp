#include "singerlake/cli/postgres_program.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/cli/common_settings.hpp"

namespace singerlake {
namespace {

Setting secret(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = SettingType::text,
          .help = std::move(help),
          .is_secret = true};
}

SettingsTable postgres_settings() {
  using enum SettingType;
  SettingsTable table = with_common_settings({
      {"host", text, "The server's host, or the folder of its socket. Unset means $PGHOST."},
      {"port", count, "The server's port. Unset means $PGPORT, or 5432."},
      {"user", text, "The role to connect as. Unset means $PGUSER."},
      secret("password", "The role's password. Unset means $PGPASSWORD, or ~/.pgpass."),
      {"database", text, "The database to load into. Unset means $PGDATABASE."},
      secret("sqlalchemy_url",
             "A postgresql:// URL that replaces the settings above and all ssl settings."),
      {"ssl_enable", boolean, "Apply ssl_mode and ssl_certificate_authority.", "false"},
      {"ssl_mode",
       choice,
       "How strictly to check the server.",
       "verify-full",
       {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}},
      {"ssl_certificate_authority", text,
       "The certificate to check the server against, as a path or as PEM text."},
      {"ssl_client_certificate_enable", boolean, "Log in with a client certificate.", "false"},
      {"ssl_client_certificate", text, "The client's certificate, as a path or as PEM text."},
      secret("ssl_client_private_key", "The client's key, as a path or as PEM text."),
      {"default_target_schema", text,
       "The schema of the tables. If it is empty, a stream such as sales-orders names its own.",
       "melty"},
      {"add_record_metadata", boolean, "Add the _sdc columns, such as _sdc_extracted_at.", "true"},
      {"activate_version", boolean,
       "Apply ACTIVATE_VERSION messages. This needs add_record_metadata.", "true"},
      {"hard_delete", boolean,
       "Delete the rows of old table versions, instead of setting their _sdc_deleted_at.", "false"},
      {"interpret_content_encoding", boolean, "Store strings with contentEncoding base16 as bytea.",
       "false"},
      {"sanitize_null_text_characters", boolean, "Replace NUL characters with U+FFFD.", "false"},
      {"validate_records", boolean,
       "Also check each record against its JSON Schema, not only against the columns.", "false"},
      {"state_id", text, "Store the state under this name, in the same transaction as its rows."},
      {"max_batch_age", duration, "Commit after about this many seconds.", "5"},
      {"dead_letter", path,
       "A folder or s3:// URL that receives the lines skipped under max_errors."},
  });
  std::erase_if(table, [](const Setting& setting) { return setting.name == "timezone"; });
  for (Setting& setting : table) {
    if (setting.name == "max_errors")
      setting.help = "How many bad lines or records to skip. -1 means no limit.";
    if (setting.name == "memory_limit")
      setting.help = "How much memory to use for rows on their way to the server.";
  }

  // A config that was written for target-postgres may have these too.
  for (const auto& [name, type] : std::initializer_list<std::pair<const char*, SettingType>>{
           {"batch_size_rows", count},
           {"dialect+driver", text},
           {"faker_config", object},
           {"flattening_enabled", boolean},
           {"flattening_max_depth", count},
           {"flattening_max_key_length", count},
           {"load_method", text},
           {"process_activate_version_messages", boolean},
           {"ssh_tunnel", object},
           {"ssl_storage_directory", text},
           {"stream_map_config", object},
           {"stream_maps", object},
           {"use_copy", boolean}}) {
    table.push_back(
        {.name = name, .type = type, .least = 0, .is_flag = false, .is_secret = type == object});
  }
  for (Setting& setting : table) setting.may_be_empty = setting.type == text;
  return table;
}

// Ignoring one of these would load other rows than target-postgres does, or reach another server.
void refuse_unsupported(const Settings& settings) {
  const auto refuse = [](bool is_on, std::string_view name, std::string_view remedy) {
    if (is_on)
      throw Error(ErrorKind::usage,
                  fmt::format("{} is set, but target-postgres-bulk does not support it", name))
          .with_remedy(remedy);
  };
  refuse(!settings.object("stream_maps").members().empty(), "stream_maps",
         "Put a mapper such as meltano-map-transformer before this target, or use target-postgres");
  refuse(settings.boolean("flattening_enabled"), "flattening_enabled",
         "Flatten in the tap or in a mapper, or use target-postgres");
  const Setting enable{"enable", SettingType::boolean};
  refuse(enable.normalize(settings.object("ssh_tunnel")["enable"]).is_true(), "ssh_tunnel",
         "Open the tunnel with ssh -L, and set host and port to its local end");
}

}  // namespace

Program postgres_program() {
  return {
      .name = "target-postgres-bulk",
      .description =
          "Loads Singer messages into PostgreSQL with COPY, into the tables that target-postgres "
          "makes.",
      .examples = {"tap-singerlake --lake DIR | target-postgres-bulk --config postgres.json",
                   "target-postgres-bulk --config postgres.json --state-id shop --last-state"},
      .capabilities = {"about", "activate-version", "batch", "hard-delete", "structured-logging",
                       "target-schema", "validate-records"},
      .flags = with_singer_flags(
          {{"--last-state", "", "Print the state that is stored under state_id, or {}."},
           {"--input", "FILE", "Read the messages from this file instead of stdin."}}),
      .settings = postgres_settings(),
      .environment_prefixes = {"TARGET_POSTGRES_", "TARGET_POSTGRES_BULK_"},
  };
}

postgres::LoadOptions load_options(const Settings& settings) {
  refuse_unsupported(settings);
  const bool ignores_activations = settings.has("process_activate_version_messages") &&
                                   !settings.boolean("process_activate_version_messages");
  postgres::LoadOptions options{
      .schema = settings.is_given_as_null("default_target_schema")
                    ? ""
                    : settings.text("default_target_schema"),
      .columns = {settings.boolean("add_record_metadata"),
                  settings.boolean("interpret_content_encoding")},
      .activates_versions = settings.boolean("activate_version") && !ignores_activations,
      .deletes_rows = settings.boolean("hard_delete"),
      .replaces_nul = settings.boolean("sanitize_null_text_characters"),
      .validates_records = settings.boolean("validate_records"),
      .state_id = settings.text("state_id"),
      .max_batch_age = std::min<std::chrono::duration<double>>(settings.duration("max_batch_age"),
                                                               std::chrono::years(1)),
      .max_errors = max_errors(settings),
      // One connection is the limit, and a few workers outrun it.
      .workers = std::min<std::size_t>(thread_count(settings), 4),
      // Three batches can be in memory, and each can end a little past its limit.
      .largest_batch = std::max<std::size_t>(settings.size("memory_limit") / 4, 3 * mebibyte),
      .temp_dir = temp_dir(settings),
      .max_line_size = max_line_size(settings),
  };
  if (options.activates_versions && !options.columns.adds_metadata) {
    throw Error(ErrorKind::usage,
                "activate_version needs the columns that add_record_metadata adds")
        .with_remedy("Set activate_version to false too, or add_record_metadata to true");
  }
  return options;
}

postgres::ConnectionOptions connection_options(const Settings& settings) {
  postgres::ConnectionOptions options;
  if (const std::string url = settings.text("sqlalchemy_url"); !url.empty()) {
    options.set_url(url);
    return options;
  }
  for (const char* name : {"host", "port", "user", "password"})
    options.set(name, settings.text(name));
  options.set("dbname", settings.text("database"));
  if (settings.boolean("ssl_enable")) {
    options.set("sslmode", to_lower(settings.text("ssl_mode")));
    options.set_certificate("sslrootcert", settings.text("ssl_certificate_authority"));
  }
  if (settings.boolean("ssl_client_certificate_enable")) {
    options.set_certificate("sslcert", settings.text("ssl_client_certificate"));
    options.set_certificate("sslkey", settings.text("ssl_client_private_key"));
  }
  return options;
}

}  // namespace singerlake
