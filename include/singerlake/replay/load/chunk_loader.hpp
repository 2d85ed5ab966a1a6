#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/load/loaded_chunk.hpp"
#include "singerlake/replay/load/workers.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Does all the work that there is for each record: it decodes, checks, filters, edits and sorts.
// Workers call it side by side, each with its own number. It must outlive what it returns.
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
        interner_(transform.renames) {}

  std::optional<SecondRange> trusted_range(const Chunk& chunk) const {
    return scope_.trusted_range(chunk);
  }
  FileStat stat(const Chunk& chunk) const;
  void prefetch(const Chunk& chunk, Reading reading) const { store_.prefetch(chunk.key, reading); }
  ChunkReader reader_for(const Chunk& chunk, const FileStat& stat, std::size_t worker) {
    return {{store_, chunk, stat}, workers_.readers[worker], interner_, scope_.time_zone, stop_};
  }
  // Returns only after every line and checksum of the chunk has passed, or with the faults that
  // max_errors may allow.
  LoadedChunk load(const Chunk& chunk, const FileStat& stat, const LoadRequest& request,
                   std::size_t worker);

  Interner& interner() { return interner_; }

 private:
  const Store& store_;
  const Scope& scope_;
  const Transform& transform_;
  Workers& workers_;
  std::stop_token stop_;
  Interner interner_;
};

// Tells the user what to do about a bad line or a damaged chunk.
std::string remedy_for_faults(std::optional<std::uint64_t> max_errors);

}  // namespace singerlake
