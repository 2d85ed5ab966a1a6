#include "singerlake/replay/merge/merge.hpp"

#include <utility>

#include "singerlake/base/error.hpp"

namespace singerlake {

Merge::Merge(Snapshot& lake, const Plan& plan, LoadRequest request, Emitter& emitter)
    : plan_(plan),
      emitter_(emitter),
      queue_(
          lake, plan, std::move(request),
          emitter.wants_every_chunk()
              ? ChunkQueue::Filter()
              : [&emitter](const SurveyedChunk& chunk) { return emitter.wants(chunk); }),
      meter_(plan, lake.context.progress),
      parallel_(heap_, lake.context.workers.memory, lake.context.workers.pool, meter_) {}

void Merge::run(const std::stop_token& stop) {
  while (!emitter_.is_done()) {
    const Position* next_chunk = queue_.next_position();
    parallel_.work_ahead(next_chunk);
    if (parallel_.has_block()) {
      emit_block(parallel_.take());
    } else if (next_chunk != nullptr && (heap_.empty() || *next_chunk < heap_.top_position())) {
      open_next_chunk();
    } else if (!heap_.empty()) {
      emit_from_heap(next_chunk);
    } else {
      return;
    }
    throw_if_stopped(stop);
  }
}

void Merge::open_next_chunk() {
  if (!queue_.next_is_ready()) emitter_.on_waiting();
  for (ChunkQueue::Opened& opened : queue_.take()) {
    if (opened.contents) {
      emitter_.on_chunk_opened(*plan_.chunks[opened.rank], *opened.contents);
      meter_.on_chunk_opened(opened.rank, opened.contents->bytes_to_send);
    }
    for (auto& run : opened.runs) heap_.push(std::move(run), opened.rank);
  }
}

void Merge::emit_from_heap(const Position* barrier) {
  Run& run = *heap_.top();
  const auto rank = static_cast<std::uint32_t>(heap_.top_position().chunk_rank);
  const std::size_t count = heap_.winning_stretch(barrier);
  const bool is_routine =
      emitter_.take({run.upcoming().first(count), run.lines(count), {&rank, 1}});
  parallel_.note_stretch(*run.upcoming().front().header, run.size_of_first(count), is_routine);
  meter_.on_passed(rank, run.size_of_first(count));
  heap_.pop_from_top(count);
}

void Merge::emit_block(const MergedBlock& block) {
  ++parallel_blocks_;
  emitter_.take(
      {block.run->upcoming(), block.run->lines(block.chunk_ranks.size()), block.chunk_ranks});
}

}  // namespace singerlake
