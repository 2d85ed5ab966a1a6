#include "singerlake/replay/merge/parallel_merge.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {

// The first entries of a run, for a worker to merge. It keeps that run alive.
class ParallelMerge::Slice : public Run {
 public:
  Slice(std::shared_ptr<Run> whole, std::size_t count, std::size_t chunk_rank)
      : whole_(std::move(whole)), chunk_rank_(chunk_rank) {
    std::span<const Entry> entries = whole_->upcoming().first(count);
    if (whole_->resident_lines() == nullptr) {
      // A spilled run frees these entries when it reads more.
      copied_entries_.assign(entries.begin(), entries.end());
      entries = copied_entries_;
    }
    begin_with(entries, whole_->resident_lines());
  }

  std::size_t chunk_rank() const { return chunk_rank_; }

  // Reads the lines of a spilled run into the start of `room`, and returns the rest of it.
  std::span<char> load(std::span<char> room) {
    const std::size_t size = size_of_first(upcoming().size());
    const std::uint32_t start = upcoming().front().offset;
    ASSERT(size <= room.size());
    whole_->copy_lines(start, room.first(size));
    for (Entry& entry : copied_entries_) entry.offset -= start;
    begin_with(copied_entries_, room.data());
    return room.subspan(size);
  }

  Lines lines(std::size_t count) override {
    return {{resident_lines() + upcoming().front().offset, size_of_first(count)}};
  }

 private:
  std::span<const Entry> more_entries() override { return {}; }

  std::shared_ptr<Run> whole_;
  std::size_t chunk_rank_;
  std::vector<Entry> copied_entries_;
};

// Lines with different headers are sent separately even from a merged block, unless they are
// routine records. A block would not speed those up, so they reset the count.
void ParallelMerge::note_stretch(const MessageHeader& header, std::size_t size, bool is_routine) {
  const bool would_join = std::exchange(last_header_, &header) == &header || is_routine;
  short_stretches_ = would_join && size < 16 * kibibyte ? short_stretches_ + 1 : 0;
}

void ParallelMerge::work_ahead(const Position* barrier) {
  // Taking slices visits every run. So the threshold grows with the heap, and a failed attempt
  // resets the count.
  if (short_stretches_ <= memory_.plan().turns_before_parallel * heap_.size()) return;
  while (blocks_.size() < memory_.plan().most_merged_blocks()) {
    if (!memory_.has_room_for_blocks(blocks_.size() + 1)) break;
    Slices slices = take_slices(barrier);
    if (slices.empty()) break;
    blocks_.push_back(pool_.submit(
        [slices = std::move(slices), &memory = memory_](std::size_t /*worker*/) mutable {
          return merge_slices(std::move(slices), memory);
        }));
  }
  if (blocks_.empty()) short_stretches_ = 0;
}

MergedBlock ParallelMerge::take() {
  ASSERT(has_block());
  std::future<MergedBlock> next = std::move(blocks_.front());
  blocks_.pop_front();
  return next.get();
}

// Returns no slices if the next lines are too few to be worth a task, or all come from one run.
ParallelMerge::Slices ParallelMerge::take_slices(const Position* barrier) {
  const std::size_t room = memory_.block_size() - alignof(Entry);
  const auto rescale_quota = [&](std::size_t size) { return quota_ * (room - (room / 16)) / size; };
  if (quota_ == 0) quota_ = room;
  // A worker reads each spilled slice with one system call, which does not pay for a few lines.
  heap_.look_ahead(room / 64);
  MergeHeap::Front front = heap_.front_within(quota_, barrier);
  for (; front.size > room; front = heap_.front_within(quota_, barrier)) {
    quota_ = rescale_quota(front.size);
  }
  quota_ = std::min(room, rescale_quota(front.size + 1));
  if (front.runs < 2 || front.size < room / 8) return {};

  Slices slices;
  while (const std::size_t count = heap_.count_on_top_before(front.end)) {
    const std::size_t rank = heap_.top_position().chunk_rank;
    meter_.on_passed(rank, heap_.top()->size_of_first(count));
    slices.push_back(std::make_shared<Slice>(heap_.top(), count, rank));
    heap_.pop_from_top(count);
  }
  return slices;
}

MergedBlock ParallelMerge::merge_slices(Slices slices, RunMemory& memory) {
  MergeHeap heap;
  RunImage image;
  Buffer<char> spilled_lines;
  std::span<char> room;
  for (std::shared_ptr<Slice>& slice : slices) {
    if (slice->resident_lines() == nullptr) {
      if (spilled_lines.size() == 0) {
        spilled_lines = memory.take_block();
        room = {spilled_lines.data(), spilled_lines.size()};
      }
      room = slice->load(room);
    }
    image.entry_count += slice->upcoming().size();
    image.lines_size += slice->size_of_first(slice->upcoming().size());
    const std::size_t rank = slice->chunk_rank();
    heap.push(std::move(slice), rank);
  }

  MergedBlock merged;
  merged.chunk_ranks.reserve(image.entry_count);
  Buffer<char> block = memory.take_block();
  ASSERT(image.size() <= block.size());
  char* entries = block.data() + image.entries_offset();
  for (std::uint32_t offset = 0; !heap.empty(); heap.pop_from_top(1)) {
    Entry entry = heap.top()->upcoming().front();
    std::memcpy(block.data() + offset, heap.top()->resident_lines() + entry.offset, entry.size);
    entry.offset = std::exchange(offset, offset + entry.size);
    std::memcpy(std::exchange(entries, entries + sizeof entry), &entry, sizeof entry);
    merged.chunk_ranks.push_back(static_cast<std::uint32_t>(heap.top_position().chunk_rank));
  }
  memory.give_back(std::move(spilled_lines));
  merged.run = memory.keep(std::move(block), image);
  return merged;
}

}  // namespace singerlake
