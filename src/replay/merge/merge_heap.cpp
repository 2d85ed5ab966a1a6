#include "singerlake/replay/merge/merge_heap.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"

namespace singerlake {

void MergeHeap::push(std::shared_ptr<Run> run, std::size_t chunk_rank) {
  ASSERT(!run->upcoming().empty());
  const Position position = run->upcoming().front().position(chunk_rank);
  items_.push_back({position, std::move(run)});
  std::ranges::push_heap(items_,
                         [](const Item& a, const Item& b) { return b.position < a.position; });
}

std::size_t MergeHeap::winning_stretch(const Position* barrier) const {
  ASSERT(!empty());
  for (std::size_t child = 1; child <= 2 && child < items_.size(); ++child) {
    if (barrier == nullptr || items_[child].position < *barrier) barrier = &items_[child].position;
  }
  const std::span<const Entry> entries = top()->upcoming();
  const std::size_t rank = top_position().chunk_rank;
  std::size_t count = 1;
  while (count < entries.size() && entries[count].header == entries.front().header &&
         (barrier == nullptr || entries[count].position(rank) < *barrier)) {
    ++count;
  }
  return count;
}

void MergeHeap::pop_from_top(std::size_t count) {
  Item& top = items_.front();
  top.run->pop(count);
  if (top.run->upcoming().empty()) {
    std::swap(top, items_.back());
    items_.pop_back();
  } else {
    top.position = top.run->upcoming().front().position(top.position.chunk_rank);
  }
  if (items_.size() > 1) sift_down();
}

void MergeHeap::look_ahead(std::size_t least_size) {
  for (const Item& item : items_) item.run->look_ahead(least_size);
}

MergeHeap::Front MergeHeap::front_within(std::size_t quota, const Position* barrier) const {
  Front front;
  if (barrier != nullptr) front.end = *barrier;
  for (const Item& item : items_) {
    if (front.end && !(item.position < *front.end)) continue;
    const std::span<const Entry> entries = item.run->upcoming();
    auto past_quota = std::ranges::partition_point(entries, [&](const Entry& entry) {
      const std::size_t count = &entry - entries.data() + 1;
      return item.run->size_of_first(count) + (count * sizeof(Entry)) <= quota;
    });
    if (past_quota == entries.end()) {
      if (!item.run->has_more_than_upcoming()) continue;
      --past_quota;  // The position of the entry after this one is not known yet.
    }
    const Position end = past_quota->position(item.position.chunk_rank);
    if (!front.end || end < *front.end) front.end = end;
  }
  for (const Item& item : items_) {
    if (const std::size_t count = item.count_before(front.end)) {
      ++front.runs;
      front.size += item.run->size_of_first(count) + (count * sizeof(Entry));
    }
  }
  return front;
}

std::size_t MergeHeap::Item::count_before(const std::optional<Position>& end) const {
  const std::span<const Entry> entries = run->upcoming();
  if (!end) return entries.size();
  if (!(position < *end)) return 0;
  const auto is_before = [&](const Entry& entry) {
    return entry.position(position.chunk_rank) < *end;
  };
  return std::ranges::partition_point(entries, is_before) - entries.begin();
}

void MergeHeap::sift_down() {
  Item sinking = std::move(items_.front());
  std::size_t hole = 0;
  for (std::size_t child = 1; child < items_.size(); child = (2 * hole) + 1) {
    if (child + 1 < items_.size() && items_[child + 1].position < items_[child].position) ++child;
    if (!(items_[child].position < sinking.position)) break;
    items_[hole] = std::move(items_[child]);
    hole = child;
  }
  items_[hole] = std::move(sinking);
}

}  // namespace singerlake
