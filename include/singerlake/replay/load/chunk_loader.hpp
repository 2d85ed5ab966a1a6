#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/load/loaded_chunk.hpp"
#include "singerlake/replay/load/workers.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/replay/run/run_builder.hpp"

namespace singerlake {

// All the work that is done for each record: decode, check, filter, edit, index. Workers call it
// side by side, each with its own number. It must outlive what it returns.
class ChunkLoader {
 public:
  // The arguments must outlive the loader.
  ChunkLoader(const Store& store, const ReplayOptions& options, const std::stop_token& stop);

  // The pool whose workers call the loader. It must end before the loader does.
  void use_idle_workers_of(WorkerPool& pool);

  std::optional<SecondRange> trusted_range(const Chunk& chunk) const {
    return options_.trusted_range(chunk);
  }

  FileStat stat(const Chunk& chunk) const;
  void prefetch(const Chunk& chunk, Reading reading) const { store_.prefetch(chunk.key, reading); }
  ChunkReader reader_for(const Chunk& chunk, const FileStat& stat, std::size_t worker) {
    return {{store_, chunk, stat}, *readers_[worker], interner_, options_.time_zone};
  }
  // Returns only once every line and checksum of the chunk has passed, or max_errors may let it.
  LoadedChunk load(const Chunk& chunk, const FileStat& stat, WhenFull when_full,
                   std::size_t worker) {
    return read(chunk, stat, when_full, nullptr, worker);
  }
  // The same, but that it notes the key of each record, for a LatestFinder.
  ChunkContents read_keys(const Chunk& chunk, const FileStat& stat, SpillBuffer& keys,
                          std::size_t worker) {
    return read(chunk, stat, WhenFull::discard, &keys, worker).contents;
  }

  // Where the options need one, no runs are made until this is called. No worker may be busy.
  void set_foresight(Foresight foresight) { foresight_.emplace(std::move(foresight)); }

  Interner& interner() { return interner_; }
  RunMemory& memory() { return memory_; }
  SpillSpace& fault_space() { return fault_space_; }
  bool has_speculative_room() const { return makes_runs() && memory_.has_speculative_room(); }
  std::uint64_t peak_spill_size() const { return spill_.peak_size(); }

 private:
  bool makes_runs() const { return foresight_ || !options_.needs_foresight(); }
  LoadedChunk read(const Chunk& chunk, const FileStat& stat, WhenFull when_full, SpillBuffer* keys,
                   std::size_t worker);

  const Store& store_;
  const ReplayOptions& options_;
  Interner interner_;
  RunMemory memory_;
  Spill spill_;
  SpillSpace fault_space_;
  std::optional<Foresight> foresight_;
  std::vector<std::unique_ptr<MessageReader>> readers_;
  std::optional<IdleReaders> idle_readers_;
};

// What to tell the user to do about a bad line or a damaged chunk.
std::string remedy_for_faults(const ReplayOptions& options);

}  // namespace singerlake
