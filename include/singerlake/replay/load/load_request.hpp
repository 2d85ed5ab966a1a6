#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/run/run_builder.hpp"

namespace singerlake {

// Turns RECORD lines into the rows that a sink takes. Each chunk gets an encoder of its own.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;

  // `line` is the message after all transforms. The result is valid until the next call, and may
  // hold any bytes. Throws ErrorKind::bad_line if the format cannot hold the record.
  virtual std::string_view encode(const TimedMessage& message, std::string_view line) = 0;
  // Returns a property for which the last row had no column, or an empty view.
  virtual std::string_view left_out() const { return {}; }
};

using RowEncoderFactory = std::function<std::unique_ptr<RowEncoder>()>;

// The records that latest_only leaves out, because a later record has their key.
struct Superseded {
  Superseded(const std::string& temp_dir, std::size_t budget) : space(temp_dir, budget) {}

  SpillSpace space;
  std::map<const Chunk*, SpillBuffer> line_numbers;  // Eight bytes for each line number.
  std::uint64_t peak_disk_size = 0;  // The temporary disk space that the search used.
};

// What drop_deleted needs to know beyond a record itself.
struct Deletions {
  struct Activation {
    Position position;
    std::string version;
  };

  bool applies_to(const Stream& stream) const { return !bookmarked_streams.contains(stream.name); }

  std::set<std::string> bookmarked_streams;  // Their destination needs to hear of deletions.
  // Each stream's ACTIVATE_VERSION messages in order, without those that a later one outdoes. So of
  // those after a record, the first is the one that deletes most.
  std::map<const Stream*, std::vector<Activation>> activations;
  std::map<const Chunk*, std::size_t> chunk_ranks;
};

// Says what a worker should produce from a chunk. The worker checks every line in any case.
struct LoadRequest {
  enum class Product : std::uint8_t {
    schemas,   // Only the SCHEMA messages and the time range.
    contents,  // All of ChunkContents.
    keys,      // The contents, and the key of each record in `keys`, for a LatestFinder.
    runs,      // The contents, and the lines to send.
  };

  Product product = Product::contents;
  bool copies_bad_lines = false;  // Whether to keep the text of bad lines, for dead_letter.
  SpillBuffer* keys = nullptr;

  // The remaining members affect only the runs. A task that holds a copy of the request keeps them
  // alive.
  WhenFull when_full = WhenFull::discard;
  std::shared_ptr<const Superseded> superseded;
  std::shared_ptr<const Deletions> deletions;
  RowEncoderFactory make_encoder;  // If it is empty, the runs hold RECORD lines.
};

}  // namespace singerlake
