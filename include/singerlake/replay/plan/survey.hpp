#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "singerlake/base/progress.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/lake/listing.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"

namespace singerlake {

// A chunk, with what its name does not tell.
struct SurveyedChunk {
  const Chunk* chunk = nullptr;
  FileStat stat;
  bool is_ranged = false;  // Its range is taken from its name.
  ChunkOrder order;
  // The header of a ranged chunk, unless that is damaged; every SCHEMA of any other.
  std::vector<const SchemaMessage*> schemas;
  // Always there for an unranged chunk. For a ranged one that may depend on memory, unless
  // read_whole() asked for it.
  std::optional<LoadedChunk> loaded;

  const ChunkFaults* faults() const {
    return loaded && loaded->contents.faults ? &*loaded->contents.faults : nullptr;
  }
};

struct SurveyRequest {
  // If false, a chunk stays unopened when its name gives both its stream and its range.
  bool reads_headers = true;
  // For the chunks that are read whole. If it asks for runs, the merge need not read them again.
  LoadRequest load;
};

// Reads headers, and whole files where names give no range, on all workers and at most once.
class Survey {
 public:
  // The arguments must outlive the survey.
  Survey(const Listing& listing, ChunkLoader& loader, Workers& workers, Progress& progress,
         SurveyRequest request);

  // A fault in an unranged chunk is thrown, since any record could sort after it. One in a ranged
  // chunk is left for the merge to meet in its turn.
  void examine(std::span<const std::size_t> chunk_indexes);

  // The first SCHEMA of each of these chunks, or null. Cheaper than examine() for unranged ones.
  std::vector<const SchemaMessage*> peek(std::span<const std::size_t> chunk_indexes);

  // Reads those of the chunks that are examined to their end, unless they are faulty, so that their
  // `loaded` is there.
  void read_whole(std::span<const std::size_t> chunk_indexes);
  void read_those_starting_at(std::int64_t second, std::span<const std::size_t> chunk_indexes);

  // Learns sizes without opening a file. A chunk's stat are asked for once, before it is read, so
  // that a bookmark never claims more of a growing file than went out.
  void stat(std::span<const std::size_t> chunk_indexes);
  FileStat stat_of(std::size_t chunk_index) const {
    return stats_[chunk_index].value_or(FileStat());
  }

  // Null until examined.
  SurveyedChunk* find(std::size_t chunk_index) const { return surveyed_[chunk_index].get(); }

 private:
  SurveyedChunk examine_one(std::size_t chunk_index, std::size_t worker);
  std::optional<LoadedChunk> load_if_sound(const SurveyedChunk& surveyed, std::size_t worker);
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
