#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/error.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/catalog/catalog.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/replay/options/batch_options.hpp"
#include "singerlake/replay/options/property_setting.hpp"
#include "singerlake/replay/options/stream_filter.hpp"
#include "singerlake/replay/run/run_memory.hpp"
#include "singerlake/replay/state/shard.hpp"
#include "singerlake/singer/conditions.hpp"
#include "singerlake/singer/interner.hpp"
#include "singerlake/singer/mask.hpp"
#include "singerlake/singer/renames.hpp"

// The settings of a replay, in four parts. tap-singerlake(1) says what each setting means.
namespace singerlake {

enum class SchemaMode : std::uint8_t { merged, as_written };
enum class ActivationMode : std::uint8_t { automatic, always, never };
enum class LateChunks : std::uint8_t { automatic, append, append_or_fail, rewind, skip, fail };

// Which records to replay.
struct Scope {
  std::string tap_id;
  StreamFilter streams;
  Window window;
  TimeZone time_zone;
  bool trust_file_names = true;
  std::map<std::string, Conditions> where;  // By stream.
  bool latest_only = false;
  bool drop_deleted = false;
  std::optional<Shard> shard;
  LateChunks late_chunks = LateChunks::automatic;
  std::optional<std::uint64_t> max_errors = 0;  // nullopt means no limit.
  // If this is set, the replay follows the lake, and looks for new chunks at this interval.
  std::optional<std::chrono::duration<double>> poll_interval;

  bool follows() const { return poll_interval.has_value(); }
  // Returns the time range that a chunk is taken to cover without being read. Maintenance has
  // checked the range of a chunk from which it removed messages, and reading no longer shows it.
  std::optional<SecondRange> trusted_range(const Chunk& chunk) const {
    return trust_file_names || chunk.removal() != nullptr ? chunk.named_range : std::nullopt;
  }
};

// How to change schemas and records on their way out.
struct Transform {
  SchemaMode schema_mode = SchemaMode::merged;
  std::shared_ptr<const Catalog> catalog;
  Renames renames;
  std::map<std::string, std::vector<std::string>> keys;  // By stream.
  std::map<std::string, Mask> masks;                     // By stream.
  std::string mask_secret;
  bool sanitize = false;
  bool add_record_metadata = false;

  // Returns null if there is no catalog, or if it lacks the stream.
  const CatalogStream* catalog_entry(std::string_view stream) const {
    return catalog ? catalog->find(stream) : nullptr;
  }
  bool is_full_table(std::string_view stream) const {
    const CatalogStream* listed = catalog_entry(stream);
    return listed != nullptr && listed->is_full_table;
  }
  // Returns the key that records of this schema version are sent with.
  const std::vector<std::string>& keys_of(const SchemaMessage& version) const;
  // Returns null if nothing is masked in the stream.
  const Mask* mask_of(const std::string& stream) const;
  // Throws ErrorKind::usage if a mask would set a part of the version's key to null.
  void refuse_nulled_key(const SchemaMessage& version) const;
  // Applies renames, keys and masks to a stored SCHEMA message, as an Interner::Edit.
  bool edit_schema(const std::string& stream, Json& message) const;
  // Returns the cause of a bad line. If there are masks, the result quotes nothing from the line.
  Error without_values(const Error& cause) const;
};

// In what form to send the records, and how many.
struct OutputOptions {
  ActivationMode activation = ActivationMode::automatic;
  std::optional<BatchOptions> batch;
  std::optional<std::uint64_t> limit;
  std::optional<std::uint64_t> limit_per_stream;  // Set by --test.
  std::uint64_t state_interval = std::numeric_limits<std::int64_t>::max();
  bool spaces_out_large_states = false;

  // A sample (--test) skips records, so a run that resumed from its bookmark would lose them.
  bool sends_state() const { return !limit_per_stream; }
};

// How much memory and disk the work may use. This changes the speed, and never the output.
struct Resources {
  MemoryPlan memory;
  std::string temp_dir;
  std::size_t max_line_size = 0;
};

struct ReplayOptions {
  Scope scope;
  Transform transform;
  OutputOptions output;
  Resources resources;
  // The settings that were given to the functions below. Their names must exist in the lake.
  std::vector<PropertySetting> property_settings;

  // Call these after setting `renames`. They translate each property to its new name, because
  // records are renamed first. So a mask also covers a property that is renamed into a masked one.
  void use_where(const Json& setting);
  void use_mask(const Json& setting);
  void use_keys(const Json& setting);
  // Call this after setting `output.batch` too. Without Arrow, it only checks the form.
  void use_column_types(const Json& setting);

  // A catalog both selects streams and edits their schemas.
  void use_catalog(Catalog catalog) {
    scope.streams.catalog = transform.catalog = std::make_shared<Catalog>(std::move(catalog));
  }
};

}  // namespace singerlake
