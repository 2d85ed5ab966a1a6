#pragma once

#include <functional>
#include <future>
#include <map>
#include <optional>

#include "singerlake/base/worker_pool.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"
#include "singerlake/replay/plan/plan.hpp"

namespace singerlake {

// The chunks that the merge has yet to open, ordered by the earliest position that each can hold.
// Workers load the first few ahead of time. Only the merging thread uses the queue.
//
// The originals in one rewritten file are loaded and opened together, when the first is due.
//
// A sync that gives all its records one timestamp leaves many chunks that all seem due at once. If
// memory is short, such a chunk is read only to learn its true first position. It is then queued
// again at that position, and read a second time when it is due. So the temporary file grows only
// when chunks really overlap.
class ChunkQueue {
 public:
  struct Opened {
    std::size_t rank = 0;
    // This is set only the first time that a chunk is taken.
    std::optional<ChunkContents> contents;
    Runs runs;
  };

  // Says whether a chunk is still wanted. An empty filter wants all, which lets the store prefetch.
  using Filter = std::function<bool(const SurveyedChunk&)>;

  // `lake` and `plan` must outlive the queue.
  ChunkQueue(Snapshot& lake, const Plan& plan, LoadRequest request, Filter filter);

  // Returns null if no chunk is left.
  const Position* next_position() const {
    return waiting_.empty() ? nullptr : &waiting_.begin()->first;
  }
  bool next_is_ready() const;
  // Waits until the next chunk is loaded, and rethrows any error from loading it.
  std::vector<Opened> take();

 private:
  // The chunks of one file.
  struct Waiting {
    std::vector<std::size_t> ranks;
    WhenFull when_full = WhenFull::spill;
    bool contents_given = false;
    std::vector<LoadedChunk> loaded;  // Empty, or one for each rank.
    std::future<std::vector<LoadedChunk>> loading;

    bool needs_loading() const { return loaded.empty() && !loading.valid(); }
  };

  bool is_wanted(std::size_t rank) const { return !filter_ || filter_(*plan_.chunks[rank]); }
  void enqueue(std::vector<std::size_t> ranks);
  Position due_position(std::size_t rank) const;
  bool seems_due_with_others(std::size_t rank) const;
  void read_ahead();
  void start_loading(Waiting& waiting);

  const Plan& plan_;
  ChunkLoader& loader_;
  WorkerPool& pool_;
  std::size_t read_ahead_;
  LoadRequest request_;
  Filter filter_;
  std::map<Position, Waiting> waiting_;
  double expansion_ = 8;  // A moving average of the output bytes for each stored byte.
};

}  // namespace singerlake
