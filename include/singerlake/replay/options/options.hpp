#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/catalog/catalog.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/replay/options/batch_options.hpp"
#include "singerlake/replay/run/run_memory.hpp"
#include "singerlake/replay/state/shard.hpp"
#include "singerlake/replay/state/state.hpp"
#include "singerlake/singer/interner.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

enum class SchemaMode : std::uint8_t { merged, as_written };
enum class ActivationMode : std::uint8_t { automatic, always, never };
enum class LateChunks : std::uint8_t { rewind, skip, fail };
enum class Extent : std::uint8_t {
  everything,
  sample,  // One record of each stream.
  schemas,
  listing,  // Only a plan, for which no header is read that a name can stand for.
};

// What to replay, and with how much. tap-singerlake(1) says what each means.
struct ReplayOptions {
  std::string tap_id;
  std::vector<std::string> streams;  // Names or globs. Empty means all.
  Window window;
  TimeZone time_zone;
  SchemaMode schema_mode = SchemaMode::merged;
  ActivationMode activation = ActivationMode::automatic;
  bool trust_file_names = true;
  bool add_record_metadata = false;
  bool sanitize = false;
  Renames renames;
  bool latest_only = false;
  std::optional<Shard> shard;
  std::optional<BatchOptions> batch;
  std::optional<Catalog> catalog;
  Extent extent = Extent::everything;
  std::optional<std::uint64_t> limit;

  std::optional<std::uint64_t> max_errors = 0;  // Nothing means no limit.
  std::shared_ptr<WritableStore> dead_letter;

  State state;
  LateChunks late_chunks = LateChunks::rewind;
  std::uint64_t state_interval = std::numeric_limits<std::int64_t>::max();

  MemoryPlan memory;
  std::string temp_dir;
  std::size_t max_line_size = 0;

  bool needs_foresight() const { return latest_only || batch; }
  // The range that a chunk is taken to cover without being read.
  std::optional<SecondRange> trusted_range(const Chunk& chunk) const {
    return trust_file_names ? chunk.named_range : std::nullopt;
  }

  // Null if there is no catalog, or it lacks the stream.
  const CatalogStream* catalog_entry(std::string_view stream) const {
    return catalog ? catalog->find(stream) : nullptr;
  }

  // The key that records of this version are sent with.
  const std::vector<std::string>& keys_of(const SchemaMessage& version) const {
    const CatalogStream* listed = catalog_entry(version.stream->name);
    return schema_mode == SchemaMode::merged && listed != nullptr && listed->edited_keys
               ? *listed->edited_keys
               : version.keys;
  }
};

}  // namespace singerlake
