#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "singerlake/lake/notices.hpp"
#include "singerlake/lake/rejects.hpp"
#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// What one chunk holds of one stream, including messages outside the window.
struct StreamContents {
  const Stream* stream = nullptr;
  bool selected = false;
  std::vector<const SchemaMessage*> schemas;  // Each version once, in the file's order.
  // The position of the earliest message.
  std::optional<Position> first;  // Its chunk_rank is not set.
  // The position of the latest message in the window. Only Product::contents sets it.
  std::optional<Position> last_to_send;
  bool has_data_before_window = false;
  bool has_activation = false;  // Unlike the other members, this covers only the window.
  // The table versions of the messages next to bad lines.
  std::set<std::string> versions_beside_faults;

  // Only Product::keys sets these two, and they cover only the window. No chunk_rank is set.
  std::map<const MessageHeader*, Position> first_records;  // The earliest with each header.
  std::vector<std::pair<const MessageHeader*, Position>> activations;
};

// The faults that were skipped in a chunk, because max_errors may allow them.
struct ChunkFaults {
  Error first;
  // The bad lines. This is null if the whole chunk is damaged, and then none of it is sent.
  std::shared_ptr<const Rejects> lines;
};

// What a worker learns by reading a whole chunk. It does not depend on the available memory.
struct ChunkContents {
  const SchemaMessage* header = nullptr;
  std::vector<StreamContents> streams;
  // The range of the messages' own times, or the chunk's fallback time if it has no message.
  SecondRange range;
  // The position of the earliest selected message inside the window.
  std::optional<Position> first_to_send;  // Its chunk_rank is not set.
  std::uint64_t bytes_to_send = 0;
  Notices notices;
  std::optional<ChunkFaults> faults;
  std::vector<std::uint32_t> by_name;  // The indexes of `streams`, sorted by name.

  // Call this once `streams` is complete.
  void index_streams();
  // Returns null if the chunk has no message of the stream.
  const StreamContents* find(std::string_view stream) const;
};

struct LoadedChunk {
  ChunkContents contents;
  std::optional<Runs> runs;  // nullopt if the runs were discarded.
};

}  // namespace singerlake
