#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/inspect/page.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// `singerlake ls`. It opens only files whose names give no range, and those that a bookmark needs.

struct ListedChunk {
  std::string file;
  std::vector<std::string> streams;
  FileStat stat;
  std::optional<SecondRange> range;
  bool is_read = false;  // By a replay with the same settings.
  std::string reason;
};

// Of the chunks that a replay would read.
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
  std::vector<ListedChunk> chunks;  // By file.

  // They point into `chunks`.
  std::vector<StreamOverview> streams() const;
};

// Lists what a replay from `state` would read, and `with_skipped`, what it would skip too.
std::vector<TapOverview> overview_of(const ReplayContext& context, const State& state,
                                     bool with_skipped);

Json to_json(const std::vector<TapOverview>& taps, bool with_chunks);
void print(const std::vector<TapOverview>& taps, bool with_chunks, Page& page);

}  // namespace singerlake
