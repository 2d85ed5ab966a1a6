#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "singerlake/base/progress.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/lake/history_listing.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"

namespace singerlake {

// A chunk, together with what the survey has learned beyond its name.
struct SurveyedChunk {
  const Chunk* chunk = nullptr;
  FileStat stat;
  bool is_ranged = false;  // Whether the time range comes from the chunk's name.
  ChunkOrder order;
  // For a ranged chunk, this holds only the first SCHEMA, or nothing if that is damaged. For any
  // other chunk, it holds every SCHEMA.
  std::vector<const SchemaMessage*> schemas;
  // This is always set for an unranged chunk. For a ranged chunk, that may depend on the available
  // memory, unless read_whole() was called for it.
  std::optional<LoadedChunk> loaded;

  // Returns the size of the file that holds the chunk.
  std::uint64_t file_size() const {
    return chunk->rewritten != nullptr ? chunk->rewritten->size : stat.size;
  }
  // Returns those of `schemas` that belong to the stream.
  std::span<const SchemaMessage* const> schemas_of(std::string_view stream) const;
  const ChunkFaults* faults() const {
    return loaded && loaded->contents.faults ? &*loaded->contents.faults : nullptr;
  }
};

struct SurveyRequest {
  // If false, a chunk stays unopened when its name gives both its stream and its range.
  bool reads_headers = true;
  // The request for the chunks that are read in full. If it asks for runs, the merge need not read
  // those chunks again.
  LoadRequest load;
  // If false, the chunks are the lake's files, and maintenance changes their order and names.
  bool wants_originals = true;
  StaysWhole stays_whole;
};

// Learns what the planner needs to know about chunks. It reads the header of a ranged chunk, and
// all of a chunk whose name gives no range. It uses all workers, and examines each chunk only once.
class Survey {
 public:
  // The arguments must outlive the survey.
  Survey(const Listing& listing, ChunkLoader& loader, Workers& workers, Progress& progress,
         SurveyRequest request);

  // Skips the chunks that have no file. Throws for a fault in an unranged chunk that max_errors
  // does not allow, because any record could sort after that fault. A fault in a ranged chunk is
  // left for the merge to find in its turn.
  void examine(std::span<const std::size_t> chunk_indexes);

  // Returns the first SCHEMA of each chunk, or null for a chunk that has no valid one. For unranged
  // chunks this is cheaper than examine().
  std::vector<const SchemaMessage*> peek(std::span<const std::size_t> chunk_indexes);

  // Reads each chunk to its end and sets its `loaded`. Chunks that have not been examined are
  // skipped, and `loaded` may stay unset for a faulty one.
  void read_whole(std::span<const std::size_t> chunk_indexes);
  void read_those_starting_at(std::int64_t second, std::span<const std::size_t> chunk_indexes);

  // Learns the chunks' sizes without opening them. Each size is fetched only once, before the chunk
  // is read, so that a bookmark never covers more of a growing file than was sent.
  void stat(std::span<const std::size_t> chunk_indexes);
  FileStat stat_of(std::size_t chunk_index) const {
    return stats_[chunk_index].value_or(FileStat());
  }

  // Returns null if the chunk has not been examined.
  SurveyedChunk* find(std::size_t chunk_index) const { return surveyed_[chunk_index].get(); }

 private:
  using Indexes = std::vector<std::size_t>;

  std::vector<Indexes> by_file(std::span<const std::size_t> chunk_indexes) const;
  void examine_file(const Indexes& file, std::size_t worker);
  void load(const Indexes& file, std::size_t worker);
  void load_if_sound(const Indexes& file, std::size_t worker);
  const SchemaMessage* header_of(std::size_t chunk_index, std::size_t worker);
  bool is_small(std::size_t chunk_index) const;
  bool is_opened(const Chunk& chunk) const;
  const FileStat& learn_stat(std::size_t chunk_index);

  const Listing& listing_;
  ChunkLoader& loader_;
  WorkerPool& pool_;
  const RunMemory& memory_;
  Progress& progress_;
  SurveyRequest request_;
  std::vector<std::unique_ptr<SurveyedChunk>> surveyed_;
  std::vector<std::optional<FileStat>> stats_;
};

}  // namespace singerlake
