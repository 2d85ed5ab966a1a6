// The commands that change a lake in place. singerlake(1) says what each one does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/maintain/report.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

struct MaintenanceContext {
  // Of its options, only the tap, the streams, the time zone, `renames`, `keys` and the resources
  // count. The others are a consumer's choices, and must not decide what is deleted.
  ReplayContext lake;
  RewritableStore& store;  // The same files as lake.store.
  bool applies = false;    // If not, the run is a dry run.
};

enum class Span : std::uint8_t { day, month };

struct CompactOptions {
  Window window;  // Only chunks that lie wholly within it are joined.
  Span span = Span::day;
  std::uint64_t max_chunk_size = 0;
  std::optional<Codec> codec;  // If it is unset, a new chunk has the codec of its newest part.
};

struct Consumer {
  std::string name;  // For messages.
  State state;
};

struct ExpireOptions {
  Instant before;
  bool keeps_table = true;
  std::vector<Consumer> consumers;  // Nothing is dropped unless all of these have read it.
};

// Each of these first finishes what an earlier run has left. It throws ErrorKind::usage, before it
// changes any record of the tap, if a chosen stream is in another writer's layout.
MaintenanceReport compact(const MaintenanceContext& context, const CompactOptions& options);
MaintenanceReport expire(const MaintenanceContext& context, const ExpireOptions& options);
// `where` has the form of the tap's setting.
MaintenanceReport erase(const MaintenanceContext& context, const Json& where);

SecondRange span_around(std::int64_t second, Span span);

}  // namespace singerlake
