#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/lake/listing.hpp"
#include "singerlake/replay/chunk_loader.hpp"
#include "singerlake/replay/progress.hpp"

namespace singerlake {

// A chunk, with what its name does not tell.
struct SurveyedChunk {
  const Chunk* chunk = nullptr;
  FileFacts facts;
  bool is_ranged = false;  // Its range is taken from its name.
  ChunkOrder order;
  // The header of a ranged chunk, unless that is damaged; every SCHEMA of any other.
  std::vector<const SchemaMessage*> schemas;
  // Always there for an unranged chunk. For a ranged one it only saves a second reading, so
  // nothing but speed may depend on it.
  std::optional<LoadedChunk> loaded;
};

// Reads headers, and whole files where names give no range, on all workers and at most once.
class Survey {
 public:
  // The arguments must outlive the survey.
  Survey(const Listing& listing, ChunkLoader& loader, WorkerPool& pool, Progress& progress);

  // A fault in an unranged chunk is thrown, since any record could sort after it. One in a ranged
  // chunk is left for the merge to meet in its turn.
  void examine(std::span<const std::size_t> chunk_indexes);

  // The first SCHEMA of each of these chunks, or null. Cheaper than examine() for unranged ones.
  std::vector<const SchemaMessage*> peek(std::span<const std::size_t> chunk_indexes);

  // Null until examined.
  SurveyedChunk* find(std::size_t chunk_index) const { return surveyed_[chunk_index].get(); }

 private:
  SurveyedChunk examine_one(const Chunk& chunk, std::size_t worker);

  const Listing& listing_;
  ChunkLoader& loader_;
  WorkerPool& pool_;
  Progress& progress_;
  std::vector<std::unique_ptr<SurveyedChunk>> surveyed_;
};

}  // namespace singerlake
