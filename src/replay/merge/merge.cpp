#include "singerlake/replay/merge/merge.hpp"

#include <algorithm>

#include "singerlake/base/error.hpp"

namespace singerlake {

Merge::Merge(LakeSession& lake, const Plan& plan, const ReplayOptions& options, Emitter& emitter,
             Output& output, FaultBudget& faults, Metrics& metrics, Progress& progress)
    : faults_(faults),
      listing_(lake.listing),
      plan_(plan),
      options_(options),
      emitter_(emitter),
      output_(output),
      metrics_(metrics),
      queue_(plan, lake.loader, lake.pool, options.memory.read_ahead,
             options.extent == Extent::everything),
      meter_(plan, progress),
      parallel_(heap_, lake.loader.memory(), lake.pool, meter_) {}

void Merge::run(const std::stop_token& stop) {
  for (const SurveyedChunk* chunk : plan_.faulty_unranged) {
    if (chunk->loaded) pass_over_faults(*chunk, chunk->loaded->contents);
  }
  while (!is_at_limit()) {
    const Position* next_chunk = queue_.next_position();
    parallel_.work_ahead(next_chunk);
    if (parallel_.has_block()) {
      send_weave(parallel_.take(), stop);
    } else if (next_chunk != nullptr && (heap_.empty() || *next_chunk < heap_.top_position())) {
      open_next_chunk();
    } else if (!heap_.empty()) {
      take_stretch(next_chunk);
    } else {
      return;
    }
    throw_if_stopped(stop);
  }
}

void Merge::open_next_chunk() {
  if (!queue_.next_is_ready()) output_.flush();  // The target can work while we wait.
  ChunkQueue::Opened opened = queue_.take();
  if (opened.contents) {
    const SurveyedChunk& chunk = *plan_.chunks[opened.rank];
    if (chunk.is_ranged) pass_over_faults(chunk, *opened.contents);
    ++chunks_read;
    notices.add(opened.contents->notices);
    emitter_.on_chunk_opened(chunk, *opened.contents);
    meter_.on_chunk_opened(opened.rank, opened.contents->bytes_to_send);
  }
  for (auto& run : opened.runs) heap_.push(std::move(run), opened.rank);
}

void Merge::pass_over_faults(const SurveyedChunk& chunk, const ChunkContents& contents) {
  // An empty chunk is no error, but it is also what a failed copy leaves of a full one.
  if (!contents.faults && !(chunk.is_ranged && contents.streams.empty())) return;
  if (contents.faults && !emitter_.was_opened_before(chunk, contents)) {
    faults_.spend_on(chunk, *contents.faults);
  }
  emitter_.on_faults(chunk, contents, listing_.folders[chunk.chunk->folder_index]);
}

void Merge::take_stretch(const Position* barrier) {
  Run& run = *heap_.top();
  const std::size_t rank = heap_.top_position().chunk_rank;
  const MessageHeader& header = *run.upcoming().front().header;
  std::size_t count = heap_.winning_stretch(barrier, most_at_once(*header.stream));
  const std::size_t unwanted =
      has_its_sample(*header.stream)
          ? count
          : emitter_.count_already_sent(run.upcoming().first(count), plan_.chunks[rank]->order);
  if (unwanted > 0) {
    count = unwanted;
  } else {
    parallel_.note_stretch(header, run.size_of_first(count),
                           emitter_.is_routine(run.upcoming().front()));
    send(run, count, rank);
  }
  meter_.on_passed(rank, run.size_of_first(count));
  heap_.pop_from_top(count);
}

void Merge::send_weave(MergedBlock weave, const std::stop_token& stop) {
  ++parallel_merges;
  Run& run = *weave.run;
  std::span<const std::uint32_t> ranks = weave.chunk_ranks;
  while (!ranks.empty() && !is_at_limit() && !stop.stop_requested()) {
    const auto first = run.upcoming().first(1);
    const Stream& stream = *first.front().header->stream;
    std::size_t count = 1;
    // If the first is new, so are all that follow it.
    if (!has_its_sample(stream) &&
        emitter_.count_already_sent(first, plan_.chunks[ranks.front()]->order) == 0) {
      count = send_front_of_weave(run, ranks);
    }
    run.pop(count);
    ranks = ranks.subspan(count);
  }
}

// Returns how many entries it sent.
std::size_t Merge::send_front_of_weave(Run& run, std::span<const std::uint32_t> ranks) {
  const std::size_t most =
      std::min(most_at_once(*run.upcoming().front().header->stream), ranks.size());
  const std::size_t alike = run.count_with_one_header(most);
  const std::size_t routine = alike < most ? emitter_.count_routine(run.upcoming().first(most)) : 0;
  if (routine <= alike) {
    send(run, alike, ranks[alike - 1]);
    return alike;
  }
  emitter_.send_routine(run.upcoming().first(routine), ranks, run.lines(routine));
  on_records_sent();
  return routine;
}

// A stretch must end where a STATE is due, or the run is.
std::size_t Merge::most_at_once(const Stream& stream) const {
  if (options_.extent == Extent::sample) return 1;
  const std::uint64_t room = emitter_.room_for(stream);
  return options_.limit ? std::min(room, *options_.limit - emitter_.record_count()) : room;
}

void Merge::send(Run& run, std::size_t count, std::size_t last_rank) {
  emitter_.send(run.upcoming().first(count), plan_.chunks[last_rank]->order, run.lines(count));
  if (run.upcoming().front().header->type == MessageType::record) on_records_sent();
}

void Merge::on_records_sent() {
  meter_.on_records(emitter_.record_count());
  if (options_.extent == Extent::sample) {
    queue_.drop_if([this](const SurveyedChunk& chunk) { return has_given_its_samples(chunk); });
  } else if (emitter_.record_count() >= next_look_at_clock_) {
    next_look_at_clock_ = emitter_.record_count() + 1000;
    if (metrics_.is_due()) metrics_.report_records(emitter_.records_by_stream());
  }
}

bool Merge::has_its_sample(const Stream& stream) const {
  return options_.extent == Extent::sample && emitter_.has_sent_records(stream);
}

bool Merge::has_given_its_samples(const SurveyedChunk& chunk) const {
  return !chunk.schemas.empty() && std::ranges::all_of(chunk.schemas, [&](const auto* version) {
    return has_its_sample(*version->stream);
  });
}

}  // namespace singerlake
