#include "singerlake/replay/run/run_memory.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_pool.hpp"

namespace singerlake {
namespace {

// What a run costs beyond its bytes: its object, its place in the heap, and malloc's headers.
constexpr std::size_t run_overhead = 256;

}  // namespace

MemoryPlan plan_memory(std::size_t memory_limit, std::size_t threads, bool needs_buffers) {
  const auto [workers, shared] = budget_workers(memory_limit, threads);
  MemoryPlan plan{.workers = workers, .run_size = 2 * mebibyte};
  plan.resident_runs = shared / 4 * 3;
  if (needs_buffers) {
    // There are two such budgets. Each may be exceeded by half, and a buffer is copied as it grows.
    plan.spill_buffers = (plan.resident_runs / 12) + mebibyte;
    plan.resident_runs = plan.resident_runs / 8 * 5;
  }
  plan.merged_blocks = std::min(plan.resident_runs / 4, plan.most_merged_blocks() * plan.run_size);
  plan.idle_blocks = shared / 8;
  plan.spill_windows = (shared / 8) + (4 * mebibyte);
  plan.read_ahead = std::min(plan.resident_runs / 2, workers * 8 * mebibyte);
  return plan;
}

class RunMemory::ResidentRun : public Run {
 public:
  ResidentRun(RunMemory& memory, Buffer<char> bytes, RunImage image)
      : memory_(memory), bytes_(std::move(bytes)) {
    ASSERT(image.entry_count > 0 && image.size() <= bytes_.size());
    begin_with(
        {reinterpret_cast<const Entry*>(bytes_.data() + image.entries_offset()), image.entry_count},
        bytes_.data());
  }
  ~ResidentRun() override {
    memory_.used_ -= bytes_.size() + run_overhead;
    memory_.give_back(std::move(bytes_), is_given_);
  }

  Lines lines(std::size_t count) override {
    return {{bytes_.data() + upcoming().front().offset, size_of_first(count)},
            bytes_.is_mapped() ? &is_given_ : nullptr};
  }

 private:
  std::span<const Entry> more_entries() override { return {}; }

  RunMemory& memory_;
  Buffer<char> bytes_;
  bool is_given_ = false;
};

Buffer<char> RunMemory::take_block() {
  if (std::unique_lock lock(mutex_); !idle_.empty()) {
    auto [block, is_given] = std::move(idle_.front());
    idle_.pop_front();
    lock.unlock();
    if (!is_given || discard_pages(block.data(), block.size())) return std::move(block);
  }
  return Buffer<char>::on_huge_pages(block_size());
}

void RunMemory::give_back(Buffer<char> block, bool is_given) {
  if (block.size() != block_size()) return;
  ASSERT(block.is_mapped() || !is_given);
  const std::scoped_lock lock(mutex_);
  if (idle_.size() >= plan_.workers + (plan_.idle_blocks / block_size())) return;
  // A given block waits at the back, so that the pipe has time to finish with its pages.
  idle_.insert(is_given ? idle_.end() : idle_.begin(), {std::move(block), is_given});
}

std::unique_ptr<Run> RunMemory::try_to_keep(Buffer<char>& block, RunImage image, bool speculative) {
  const bool has_plenty = used_ + block.size() <= plan_.resident_runs / 8;
  const bool keeps_block = image.size() > block.size() / 4 * (has_plenty ? 1 : 3);
  const std::size_t cost = (keeps_block ? block.size() : image.size()) + run_overhead;
  const std::size_t budget =
      speculative ? plan_.resident_runs / 2 : plan_.resident_runs - plan_.merged_blocks;
  if (used_.fetch_add(cost) + cost > budget) {
    used_ -= cost;
    return nullptr;
  }
  if (keeps_block) return std::make_unique<ResidentRun>(*this, std::move(block), image);
  Buffer<char> exact(image.size());
  std::memcpy(exact.data(), block.data(), image.size());
  return std::make_unique<ResidentRun>(*this, std::move(exact), image);
}

std::unique_ptr<Run> RunMemory::keep(Buffer<char> block, RunImage image) {
  used_ += block.size() + run_overhead;
  return std::make_unique<ResidentRun>(*this, std::move(block), image);
}

}  // namespace singerlake
