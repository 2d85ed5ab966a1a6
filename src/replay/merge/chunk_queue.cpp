#include "singerlake/replay/merge/chunk_queue.hpp"

#include "singerlake/base/assert.hpp"

namespace singerlake {
namespace {

Position with_rank(Position position, std::size_t rank) {
  position.chunk_rank = rank;
  return position;
}

}  // namespace

ChunkQueue::ChunkQueue(Snapshot& lake, const Plan& plan, LoadRequest request, Filter filter)
    : plan_(plan),
      loader_(lake.loader),
      pool_(lake.context.workers.pool),
      read_ahead_(lake.context.workers.resources.memory.read_ahead),
      request_(std::move(request)),
      filter_(std::move(filter)) {
  ASSERT(request_.product == LoadRequest::Product::runs);
  for (std::size_t rank = 0; rank < plan.chunks.size(); ++rank) enqueue(rank);
  for (const auto& [position, waiting] : waiting_) {
    if (!filter_ && waiting.needs_loading())
      loader_.prefetch(*plan_.chunks[position.chunk_rank]->chunk, Reading::whole);
  }
  read_ahead();
}

void ChunkQueue::enqueue(std::size_t rank) {
  SurveyedChunk& surveyed = *plan_.chunks[rank];
  const SecondRange range = surveyed.order.range;
  Position due{range.earliest(), nullptr, rank, 0};
  Waiting waiting;

  if (surveyed.loaded && surveyed.loaded->runs) {
    waiting.loaded = {surveyed.loaded->contents, std::exchange(surveyed.loaded->runs, {})};
  }
  if (!surveyed.is_ranged && surveyed.loaded && surveyed.loaded->contents.first_to_send) {
    due = with_rank(*surveyed.loaded->contents.first_to_send, rank);
  } else if (range.first == range.last) {
    const auto has_same_range = [&](std::size_t other) {
      return other < plan_.chunks.size() && plan_.chunks[other]->order.range == range;
    };
    if (has_same_range(rank - 1) || has_same_range(rank + 1)) {
      waiting.when_full = WhenFull::discard;
      if (surveyed.loaded && !waiting.loaded) waiting.loaded = {surveyed.loaded->contents};
    }
  }
  waiting_.emplace(due, std::move(waiting));
}

bool ChunkQueue::next_is_ready() const {
  ASSERT(!waiting_.empty());
  const Waiting& next = waiting_.begin()->second;
  return next.loaded || next.loading.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

ChunkQueue::Opened ChunkQueue::take() {
  ASSERT(!waiting_.empty());
  auto node = waiting_.extract(waiting_.begin());
  Waiting& next = node.mapped();
  Opened opened{node.key().chunk_rank};
  if (!is_wanted(opened.rank)) {
    read_ahead();
    return opened;
  }
  LoadedChunk loaded = next.loaded ? std::move(*next.loaded) : next.loading.get();

  const auto stored_size = static_cast<double>(plan_.chunks[opened.rank]->stat.size + 1);
  expansion_ =
      (expansion_ + (static_cast<double>(loaded.contents.bytes_to_send) / stored_size)) / 2;
  if (loaded.runs) {
    opened.runs = std::move(*loaded.runs);
  } else if (loaded.contents.first_to_send) {
    waiting_.emplace(with_rank(*loaded.contents.first_to_send, opened.rank),
                     Waiting{.contents_given = true});
    if (!filter_) loader_.prefetch(*plan_.chunks[opened.rank]->chunk, Reading::whole);
  }
  if (!next.contents_given) opened.contents = std::move(loaded.contents);
  read_ahead();
  return opened;
}

// Starts to load the chunks that are due next. The first one is always started, however large it
// is, so the merge never waits for room.
void ChunkQueue::read_ahead() {
  // The extra chunk keeps every worker busy while the merge takes one.
  const std::size_t fewest = pool_.size() + 1;
  const std::size_t most = 16 * pool_.size();
  std::size_t count = 0;
  double bytes = 0;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    auto& [position, waiting] = *next;
    if (!is_wanted(position.chunk_rank)) {
      next = waiting_.erase(next);
      continue;
    }
    ++next;
    bytes += static_cast<double>(plan_.chunks[position.chunk_rank]->stat.size) * expansion_;
    ++count;
    if (count > most || (count > fewest && bytes > static_cast<double>(read_ahead_))) return;
    if (waiting.needs_loading()) start_loading(position.chunk_rank, waiting);
  }
}

void ChunkQueue::start_loading(std::size_t rank, Waiting& waiting) {
  // The task may outlive this queue and the plan, so it takes copies.
  const SurveyedChunk& surveyed = *plan_.chunks[rank];
  request_.when_full = waiting.when_full;
  waiting.loading = pool_.submit([&loader = loader_, chunk = surveyed.chunk, stat = surveyed.stat,
                                  request = request_](std::size_t worker) {
    return loader.load(*chunk, stat, request, worker);
  });
}

}  // namespace singerlake
