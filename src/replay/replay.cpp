#include "singerlake/replay/replay.hpp"

#include <limits>

#include "singerlake/base/stop.hpp"
#include "singerlake/replay/chunk_queue.hpp"
#include "singerlake/replay/emitter.hpp"
#include "singerlake/replay/lake_session.hpp"
#include "singerlake/replay/merge_heap.hpp"
#include "singerlake/replay/merge_meter.hpp"

namespace singerlake {
namespace {

// The merging thread. It only compares and writes; the workers have done the rest.
class Merge {
 public:
  Merge(LakeSession& lake, const Plan& plan, const ReplayOptions& options, ByteSink& sink, Log& log,
        Progress& progress)
      : lake_(lake),
        log_(log),
        queue_(plan, lake.loader, lake.pool, options.memory.read_ahead),
        output_(sink),
        emitter_(plan, options, lake.filter, output_, log),
        meter_(plan, progress) {}

  ReplaySummary run(const std::stop_token& stop) {
    try {
      while (step()) throw_if_stopped(stop);
      emitter_.finish();
    } catch (const Error&) {
      if (!output_.has_failed()) close();
      throw;
    }
    close();
    return {emitter_.records_by_stream(),
            emitter_.record_count(),
            output_.bytes_written(),
            lake_.listing.chunks.size(),
            chunks_read_,
            lake_.loader.peak_spill_size()};
  }

 private:
  // False once nothing is left.
  bool step() {
    const Position* next_chunk = queue_.next_position();
    if (next_chunk != nullptr && (heap_.empty() || *next_chunk < heap_.top_position())) {
      open_next_chunk();
    } else if (!heap_.empty()) {
      send_stretch(next_chunk);
    } else {
      return false;
    }
    return true;
  }

  void open_next_chunk() {
    if (!queue_.next_is_ready()) output_.flush();  // The target can work while we wait.
    ChunkQueue::Opened opened = queue_.take();
    if (opened.contents) {
      ++chunks_read_;
      notices_.add(opened.contents->notices);
      emitter_.on_chunk_opened(*opened.contents);
      meter_.on_chunk_opened(opened.rank, opened.contents->bytes_to_send);
    }
    for (auto& run : opened.runs) heap_.push(std::move(run), opened.rank);
  }

  void send_stretch(const Position* barrier) {
    const std::size_t count =
        heap_.winning_stretch(barrier, std::numeric_limits<std::size_t>::max());
    const std::string_view lines = heap_.top().lines(count);
    emitter_.send(*heap_.top().upcoming().front().label, lines, count);
    meter_.on_sent(heap_.top_position().chunk_rank, lines.size(), emitter_.record_count());
    heap_.pop_from_top(count);
  }

  void close() {
    output_.flush();
    notices_.report(log_);
  }

  LakeSession& lake_;
  Log& log_;
  ChunkQueue queue_;
  MergeHeap heap_;
  Output output_;
  Emitter emitter_;
  MergeMeter meter_;
  Notices notices_;
  std::size_t chunks_read_ = 0;
};

}  // namespace

ReplaySummary replay(const Store& store, const ReplayOptions& options, ByteSink& sink, Log& log,
                     Progress& progress, const std::stop_token& stop) {
  LakeSession lake(store, options, log, progress, stop);
  const Plan plan = make_plan(lake.listing, options, lake.filter, lake.survey, log);
  return Merge(lake, plan, options, sink, log, progress).run(stop);
}

}  // namespace singerlake
