#include "singerlake/cli/target_program.hpp"

#include <algorithm>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/cli/common_settings.hpp"
#include "singerlake/codec/codec.hpp"

namespace singerlake {
namespace {

SettingsTable target_settings() {
  using enum SettingType;
  return with_common_settings({
      {.name = "lake",
       .type = path,
       .help = "The lake's root: a folder, which is made if need be, or an s3:// URL.",
       .required = true},
      {"tap_id", text,
       "The name to file the data under. Required, but Meltano gives the extractor's name."},
      {"compression", choice, "How to compress chunks.", "bz2", {"none", "bz2", "gz", "zst"}},
      {"max_chunk_size", size, "Start a new chunk past this size before compression.", "32MiB"},
      {"max_chunk_records", count, "Start a new chunk after this many records."},
      {"max_chunk_age", duration, "Publish a chunk that has waited this many seconds.", "300"},
      {"validate_records", boolean, "Reject a record that does not fit its SCHEMA.", "false"},
      {"add_record_metadata", boolean, "Add _sdc_extracted_at and _sdc_received_at to each record.",
       "false"},
  });
}

std::string tap_id_of(const Settings& settings) {
  if (settings.has("tap_id")) return settings.text("tap_id");
  if (auto extractor = environment_variable("MELTANO_EXTRACTOR_NAME")) return *extractor;
  throw Error(ErrorKind::usage, "the setting tap_id is required")
      .with_remedy("Pass --tap-id NAME, such as the name of the tap whose messages these are");
}

}  // namespace

Program target_program() {
  return {
      .name = "target-singerlake",
      .description = "Stores a Singer tap's messages in an archive that can be replayed.",
      .examples = {"some-tap --config tap.json | target-singerlake --lake DIR --tap-id some-tap",
                   "target-singerlake --config lake.json --compression zst < messages.jsonl"},
      .capabilities = {"about", "activate-version", "batch", "structured-logging"},
      .flags = with_singer_flags({}),
      .settings = target_settings(),
      .environment_prefixes = {"TARGET_SINGERLAKE_"},
  };
}

IngestOptions ingest_options(const Settings& settings) {
  IngestOptions options;
  options.tap_id = tap_id_of(settings);
  options.codec = settings.choice<Codec>(
      "compression",
      {{"none", Codec::none}, {"bz2", Codec::bzip2}, {"gz", Codec::gzip}, {"zst", Codec::zstd}});
  options.max_chunk_size = settings.size("max_chunk_size");
  options.max_chunk_records = settings.count("max_chunk_records");
  options.max_chunk_age = settings.duration("max_chunk_age");
  options.validate_records = settings.boolean("validate_records");
  options.add_record_metadata = settings.boolean("add_record_metadata");
  options.max_errors = max_errors(settings);
  options.time_zone = settings.zone("timezone");

  const auto [workers, shared] =
      budget_workers(settings.size("memory_limit"), thread_count(settings));
  options.workers = workers;
  // Spill buffers may take half as much again, and their growing leaves holes in the heap.
  options.buffer_budget = std::max(shared / 2, 4 * mebibyte);
  options.member_size = member_size_for(options.codec);
  options.temp_dir = temp_dir(settings);
  options.max_line_size = max_line_size(settings);
  return options;
}

}  // namespace singerlake
