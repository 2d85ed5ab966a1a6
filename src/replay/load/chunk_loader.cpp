#include "singerlake/replay/load/chunk_loader.hpp"

#include <fmt/format.h>

#include "singerlake/replay/load/chunk_indexer.hpp"

namespace singerlake {

FileStat ChunkLoader::stat(const Chunk& chunk) const {
  try {
    return store_.stat(chunk.key);
  } catch (const Error& error) {
    throw error.at({store_.location(chunk.key)});
  }
}

LoadedChunk ChunkLoader::load(const Chunk& chunk, const FileStat& stat, const LoadRequest& request,
                              std::size_t worker) {
  ASSERT((request.product == LoadRequest::Product::keys) == (request.keys != nullptr));
  ChunkReader reader = reader_for(chunk, stat, worker);
  RunBuilder runs(workers_.memory, workers_.spill, request.when_full);
  if (request.product != LoadRequest::Product::runs) runs.discard();
  ChunkIndexer indexer({store_, chunk, stat}, scope_, transform_, request,
                       {runs, interner_, workers_.fault_space});
  try {
    reader.read_all(indexer, indexer.notices());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::damaged && scope_.max_errors != 0U) {
      return {{.faults = ChunkFaults{error}}, Runs()};
    }
    if (error.is_about_content()) throw error.with_remedy(remedy_for_faults(scope_.max_errors));
    throw;
  }
  return {std::move(indexer).finish([&] { return reader.fallback_time().first; }), runs.finish()};
}

std::string remedy_for_faults(std::optional<std::uint64_t> max_errors) {
  return fmt::format(
      "Repair or remove the file and run again. To skip bad lines and damaged chunks instead, "
      "raise max_errors, now {}",
      max_errors.value_or(0));
}

}  // namespace singerlake
