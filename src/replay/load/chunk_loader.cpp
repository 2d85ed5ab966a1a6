#include "singerlake/replay/load/chunk_loader.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/replay/load/chunk_indexer.hpp"

namespace singerlake {
namespace {

// A file that is being copied is empty at first, and then ends within a block or a line. Once it
// has been left alone for three seconds, it is taken as it is.
bool is_being_written(const ChunkFile& file, const std::stop_token& stop) {
  if (!file.store.shows_unfinished_files() ||
      std::abs(Instant::now().seconds - file.stat.modified.seconds) > 3)
    return false;
  const auto source = file.store.open(file.chunk.key, file.stat);
  Decompressor decompressor;
  Buffer<char> text(64 * kibibyte);
  bool ends_a_line = false;
  try {
    decompressor.start(*source);
    while (const std::size_t count = decompressor.read({text.data(), text.size()})) {
      ends_a_line = text.data()[count - 1] == '\n';
      throw_if_stopped(stop);
    }
  } catch (const Error& error) {
    if (!error.is_about_content()) throw;
    return true;
  }
  return !ends_a_line;
}

}  // namespace

FileStat ChunkLoader::stat(const Chunk& chunk) const {
  try {
    const FileStat stat = store_.stat(chunk.key);
    // Every chunk of a pass comes through here before any record is sent. So no bookmark holds the
    // size of half a file, which would cause a rewind when the rest arrives.
    if (scope_.follows() && is_being_written({store_, chunk, stat}, stop_))
      throw Error(ErrorKind::io, "the file seems to be still being written");
    return stat;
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
