#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/inspect/page.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// These types make up the report of `singerlake ls`. That command opens only the files whose names
// lack a range or a stream, and those that a bookmark needs.

struct ListedChunk {
  std::string file;
  std::vector<std::string> streams;
  FileStat stat;
  std::optional<SecondRange> range;
  bool is_read = false;  // Whether a replay with the same settings would read the chunk.
  std::string reason;
  std::int64_t delay = 0;  // For a rewritten chunk, that of one of its originals.
};

// Totals over the chunks of one stream that a replay would read.
struct StreamOverview {
  std::string name;
  std::vector<const ListedChunk*> chunks;
  std::uint64_t bytes = 0;
  SecondRange range;
  // Seconds from a chunk's last record to its file's modification time.
  std::int64_t median_delay = 0;
  std::int64_t longest_delay = 0;
};

struct TapOverview {
  std::string tap_id;
  std::vector<ListedChunk> chunks;  // Sorted by file.

  // The results point into `chunks`.
  std::vector<StreamOverview> streams() const;
};

// Lists the chunks that a replay from `state` would read. If `with_skipped` is true, it also lists
// those that the replay would skip.
std::vector<TapOverview> overview_of(const ReplayContext& context, const State& state,
                                     bool with_skipped);

Json to_json(const std::vector<TapOverview>& taps, bool with_chunks);
void print(const std::vector<TapOverview>& taps, bool with_chunks, Page& page);

}  // namespace singerlake
