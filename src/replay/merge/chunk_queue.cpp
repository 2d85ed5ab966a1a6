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
  const auto chunk_at = [&](std::size_t rank) -> const Chunk& { return *plan.chunks[rank]->chunk; };
  for (auto& ranks : group_by_file(plan.chunks.size(), chunk_at)) {
    // The survey has kept the runs of these, so they need not wait for the rest of their file.
    std::erase_if(ranks, [&](std::size_t rank) {
      const auto& loaded = plan.chunks[rank]->loaded;
      if (!loaded || !loaded->runs) return false;
      enqueue({rank});
      return true;
    });
    if (!ranks.empty()) enqueue(std::move(ranks));
  }
  for (const auto& [position, waiting] : waiting_) {
    if (!filter_ && waiting.needs_loading())
      loader_.prefetch(*plan_.chunks[position.chunk_rank]->chunk, Reading::whole);
  }
  read_ahead();
}

void ChunkQueue::enqueue(std::vector<std::size_t> ranks) {
  Position due = due_position(ranks.front());
  for (const std::size_t rank : ranks) due = std::min(due, due_position(rank));
  SurveyedChunk& first = *plan_.chunks[due.chunk_rank];
  Waiting waiting{std::move(ranks)};
  if (due.stream == nullptr && seems_due_with_others(due.chunk_rank))
    waiting.when_full = WhenFull::discard;
  if (first.loaded && waiting.ranks.size() == 1 &&
      (first.loaded->runs || waiting.when_full == WhenFull::discard))
    waiting.loaded.push_back({first.loaded->contents, std::exchange(first.loaded->runs, {})});
  waiting_.emplace(due, std::move(waiting));
}

Position ChunkQueue::due_position(std::size_t rank) const {
  const SurveyedChunk& surveyed = *plan_.chunks[rank];
  if (!surveyed.is_ranged && surveyed.loaded && surveyed.loaded->contents.first_to_send)
    return with_rank(*surveyed.loaded->contents.first_to_send, rank);
  return {surveyed.order.range.earliest(), nullptr, rank, 0};
}

bool ChunkQueue::seems_due_with_others(std::size_t rank) const {
  const SecondRange range = plan_.chunks[rank]->order.range;
  const auto has_same_range = [&](std::size_t other) {
    return other < plan_.chunks.size() && plan_.chunks[other]->order.range == range;
  };
  return range.first == range.last && (has_same_range(rank - 1) || has_same_range(rank + 1));
}

bool ChunkQueue::next_is_ready() const {
  ASSERT(!waiting_.empty());
  const Waiting& next = waiting_.begin()->second;
  return !next.loaded.empty() ||
         next.loading.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

std::vector<ChunkQueue::Opened> ChunkQueue::take() {
  ASSERT(!waiting_.empty());
  Waiting next = std::move(waiting_.extract(waiting_.begin()).mapped());
  std::vector<Opened> opened;
  if (!is_wanted(next.ranks.front())) {
    read_ahead();
    return opened;
  }
  if (next.loaded.empty()) next.loaded = next.loading.get();

  Waiting again{.contents_given = true};
  std::optional<Position> due_again;
  std::uint64_t bytes_to_send = 0;
  for (std::size_t i = 0; i < next.ranks.size(); ++i) {
    auto& [contents, runs] = next.loaded[i];
    Opened& chunk = opened.emplace_back(Opened{next.ranks[i]});
    bytes_to_send += contents.bytes_to_send;
    if (runs) {
      chunk.runs = std::move(*runs);
    } else if (contents.first_to_send) {
      const Position due = with_rank(*contents.first_to_send, chunk.rank);
      due_again = std::min(due_again.value_or(due), due);
      again.ranks.push_back(chunk.rank);
    }
    if (!next.contents_given) chunk.contents = std::move(contents);
  }
  const SurveyedChunk& first = *plan_.chunks[next.ranks.front()];
  expansion_ += static_cast<double>(bytes_to_send) / static_cast<double>(first.file_size() + 1);
  expansion_ /= 2;
  if (due_again) {
    waiting_.emplace(*due_again, std::move(again));
    if (!filter_) loader_.prefetch(*first.chunk, Reading::whole);
  }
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
    bytes += static_cast<double>(plan_.chunks[position.chunk_rank]->file_size()) * expansion_;
    ++count;
    if (count > most || (count > fewest && bytes > static_cast<double>(read_ahead_))) return;
    if (waiting.needs_loading()) start_loading(waiting);
  }
}

void ChunkQueue::start_loading(Waiting& waiting) {
  // The task may outlive this queue and the plan, so it takes copies.
  std::vector<const Chunk*> chunks;
  chunks.reserve(waiting.ranks.size());
  for (const std::size_t rank : waiting.ranks) chunks.push_back(plan_.chunks[rank]->chunk);
  request_.when_full = waiting.when_full;
  waiting.loading =
      pool_.submit([&loader = loader_, chunks = std::move(chunks),
                    stat = plan_.chunks[waiting.ranks.front()]->stat, request = request_](
                       std::size_t worker) { return loader.load(chunks, stat, request, worker); });
}

}  // namespace singerlake
