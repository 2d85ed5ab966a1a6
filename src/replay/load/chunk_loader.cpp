#include "singerlake/replay/load/chunk_loader.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/lake/original_splitter.hpp"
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

// One chunk on its way to becoming a LoadedChunk.
class ChunkLoader::Loading {
 public:
  Loading(ChunkLoader& loader, const Chunk& chunk, const FileStat& stat, const LoadRequest& request)
      : runs_(loader.workers_.memory, loader.workers_.spill, request.when_full),
        indexer({loader.store_, chunk, stat}, loader.scope_, loader.transform_, request,
                {runs_, loader.interner_, loader.workers_.fault_space}) {
    if (request.product != LoadRequest::Product::runs) runs_.discard();
  }

  LoadedChunk finish(const ChunkReader& reader) && {
    return {std::move(indexer).finish([&] { return reader.fallback_time().first; }),
            runs_.finish()};
  }

 private:
  RunBuilder runs_;

 public:
  ChunkIndexer indexer;
};

FileStat ChunkLoader::stat(const Chunk& chunk) const {
  return chunk.original != nullptr ? chunk.original->stat : stat_of_file(chunk);
}

FileStat ChunkLoader::stat_of_file(const Chunk& chunk) const {
  ASSERT(chunk.has_file());
  try {
    const FileStat stat = store_.stat(chunk.key);
    // Every chunk of a pass comes through here before any record is sent. So no bookmark holds the
    // size of half a file, which would cause a rewind when the rest arrives.
    if (scope_.follows() && chunk.rewritten == nullptr &&
        is_being_written({store_, chunk, stat}, stop_))
      throw Error(ErrorKind::io, "the file seems to be still being written");
    return stat;
  } catch (const Error& error) {
    throw error.at({store_.location(chunk.key)});
  }
}

std::vector<LoadedChunk> ChunkLoader::load(std::span<const Chunk* const> chunks,
                                           const FileStat& stat, const LoadRequest& request,
                                           std::size_t worker) {
  ASSERT((request.product == LoadRequest::Product::keys) == (request.keys != nullptr));
  const Chunk& first = *chunks.front();
  ChunkReader reader = reader_for(first, stat, worker);
  std::vector<LoadedChunk> loaded;
  loaded.reserve(chunks.size());
  std::optional<Loading> current;
  const auto finish_current = [&] {
    if (current) loaded.push_back(std::move(*current).finish(reader));
    current.reset();
  };
  const auto enter = [&](const OriginalChunk& original) -> ChunkVisitor* {
    finish_current();
    if (loaded.size() == chunks.size() || chunks[loaded.size()]->original != &original)
      return nullptr;
    return &current.emplace(*this, *chunks[loaded.size()], original.stat, request).indexer;
  };
  try {
    if (first.original == nullptr) {
      ChunkIndexer& indexer = current.emplace(*this, first, stat, request).indexer;
      reader.read_all(indexer, indexer.notices());
    } else {
      OriginalSplitter(*first.rewritten, enter).read(reader);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::damaged && scope_.max_errors != 0U) {
      loaded.clear();
      while (loaded.size() < chunks.size())
        loaded.push_back({{.faults = ChunkFaults{error}}, Runs()});
      return loaded;
    }
    if (error.is_about_content()) throw error.with_remedy(remedy_for_faults(scope_.max_errors));
    throw;
  }
  finish_current();
  ASSERT(loaded.size() == chunks.size());
  return loaded;
}

std::string remedy_for_faults(std::optional<std::uint64_t> max_errors) {
  return fmt::format(
      "Repair or remove the file and run again. To skip bad lines and damaged chunks instead, "
      "raise max_errors, now {}",
      max_errors.value_or(0));
}

}  // namespace singerlake
