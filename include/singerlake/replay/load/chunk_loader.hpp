#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/load/loaded_chunk.hpp"
#include "singerlake/replay/load/workers.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Does all the per-record work on a chunk: it decodes, checks, filters, edits and sorts. Workers
// call it concurrently, each with its own `worker` index. It must outlive what it returns.
class ChunkLoader {
 public:
  // The arguments must outlive the loader.
  ChunkLoader(const Store& store, const Scope& scope, const Transform& transform, Workers& workers,
              std::stop_token stop)
      : store_(store),
        scope_(scope),
        transform_(transform),
        workers_(workers),
        stop_(std::move(stop)),
        interner_(std::bind_front(&Transform::edit_schema, &transform)) {}

  std::optional<SecondRange> trusted_range(const Chunk& chunk) const {
    return scope_.trusted_range(chunk);
  }
  // For an original chunk, this is the size and the time that its own file had.
  FileStat stat(const Chunk& chunk) const;
  // Returns the file that holds the chunk, given the result of stat().
  ChunkFile file_of(const Chunk& chunk, const FileStat& stat) const {
    return {store_, chunk, chunk.original != nullptr ? stat_of_file(chunk) : stat};
  }
  void prefetch(const Chunk& chunk, Reading reading) const { store_.prefetch(chunk.key, reading); }
  ChunkReader reader_for(const Chunk& chunk, const FileStat& stat, std::size_t worker) {
    return {file_of(chunk, stat), workers_.readers[worker], interner_, scope_.time_zone, stop_};
  }
  // Returns only after it has checked every line and checksum of the chunk. Faults that max_errors
  // may allow are returned in the contents, and other faults are thrown.
  LoadedChunk load(const Chunk& chunk, const FileStat& stat, const LoadRequest& request,
                   std::size_t worker) {
    return std::move(load(std::vector{&chunk}, stat, request, worker).front());
  }
  // Does the same for one group of group_by_file(), and reads their file only once. `stat` is that
  // of the first chunk.
  std::vector<LoadedChunk> load(std::span<const Chunk* const> chunks, const FileStat& stat,
                                const LoadRequest& request, std::size_t worker);

  Interner& interner() { return interner_; }

 private:
  class Loading;

  FileStat stat_of_file(const Chunk& chunk) const;

  const Store& store_;
  const Scope& scope_;
  const Transform& transform_;
  Workers& workers_;
  std::stop_token stop_;
  Interner interner_;
};

// Returns the advice to show for a bad line or a damaged chunk.
std::string remedy_for_faults(std::optional<std::uint64_t> max_errors);

}  // namespace singerlake
