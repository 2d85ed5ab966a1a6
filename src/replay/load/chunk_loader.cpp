#include "singerlake/replay/load/chunk_loader.hpp"

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/replay/load/chunk_indexer.hpp"

namespace singerlake {

ChunkLoader::ChunkLoader(const Store& store, const ReplayOptions& options,
                         const std::stop_token& stop)
    : store_(store),
      options_(options),

      interner_(options.renames),
      memory_(options.memory),
      spill_(options.temp_dir, options.memory.spill_windows),
      fault_space_(options.temp_dir, 2 * mebibyte) {
  for (std::size_t worker = 0; worker < options.memory.workers; ++worker) {
    readers_.push_back(std::make_unique<MessageReader>(options.max_line_size, stop));
  }
}

void ChunkLoader::use_idle_workers_of(WorkerPool& pool) {
  IdleReaders& idle = idle_readers_.emplace(pool, readers_);
  for (const auto& reader : readers_) reader->accept_help(idle);
}

FileStat ChunkLoader::stat(const Chunk& chunk) const {
  try {
    return store_.stat(chunk.key);
  } catch (const Error& error) {
    throw error.at({store_.location(chunk.key)});
  }
}

LoadedChunk ChunkLoader::read(const Chunk& chunk, const FileStat& stat, WhenFull when_full,
                              SpillBuffer* keys, std::size_t worker) {
  ChunkReader reader = reader_for(chunk, stat, worker);
  RunBuilder runs(memory_, spill_, when_full);
  if (!makes_runs()) runs.discard();
  ChunkIndexer indexer({store_, chunk, stat}, options_,
                       {runs, interner_, fault_space_, foresight_ ? &*foresight_ : nullptr, keys});
  try {
    reader.read_all(indexer, indexer.notices());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::damaged && options_.max_errors != 0U) {
      return {{.faults = ChunkFaults{error}}, Runs()};
    }
    if (error.is_about_content()) throw error.with_remedy(remedy_for_faults(options_));
    throw;
  }
  return {std::move(indexer).finish([&] { return reader.fallback_time().first; }), runs.finish()};
}

std::string remedy_for_faults(const ReplayOptions& options) {
  return fmt::format(
      "Mend or remove the file and run again, or raise max_errors, now {}, to skip what is wrong",
      options.max_errors.value_or(0));
}

}  // namespace singerlake
