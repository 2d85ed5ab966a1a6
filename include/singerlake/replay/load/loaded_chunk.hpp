#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "singerlake/lake/notices.hpp"
#include "singerlake/lake/rejects.hpp"
#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// What one chunk holds of one stream, whatever the window.
struct StreamContents {
  const Stream* stream = nullptr;
  bool selected = false;
  std::vector<const SchemaMessage*> schemas;  // Each once, in the file's order.
  std::optional<Position> first;              // Its chunk_rank means nothing.
  bool has_data_before_window = false;
  bool has_activation = false;  // This one alone is only of the window.
  std::set<std::string> versions_beside_faults;
};

// What was passed over in a chunk, as max_errors allows.
struct ChunkFaults {
  Error first;
  std::shared_ptr<const Rejects> lines;  // Null if the chunk is damaged: then none of it counts.
};

// What a reading of a whole chunk found. It is the same however much memory there is.
struct ChunkContents {
  const SchemaMessage* header = nullptr;
  std::vector<StreamContents> streams;
  SecondRange range;                      // Of real times; without any, of the fallback time.
  std::optional<Position> first_to_send;  // Its chunk_rank means nothing.
  std::uint64_t bytes_to_send = 0;
  Notices notices;
  std::optional<ChunkFaults> faults;
};

struct LoadedChunk {
  ChunkContents contents;
  std::optional<Runs> runs;  // Nothing if they were discarded.
};

}  // namespace singerlake
