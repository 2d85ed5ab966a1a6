#include "singerlake/replay/run/spill.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/buffer.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {

class Spill::SpilledRun : public Run {
 public:
  SpilledRun(Spill& spill, const char* bytes, RunImage image)
      : spill_(spill),
        image_(image),
        extent_(spill.file_.write({bytes, image.size()})),
        first_(*reinterpret_cast<const Entry*>(bytes + image.entries_offset())) {
    ++spill_.run_count_;
    begin_with({&first_, 1});  // The first entry is enough to place the run in the heap.
  }
  ~SpilledRun() override {
    --spill_.run_count_;
    spill_.in_windows_ -= window_size_;
    spill_.file_.release(extent_);
  }

  bool has_more_than_upcoming() const override { return entries_taken_ < image_.entry_count; }

  void look_ahead(std::size_t least_size) override {
    const std::size_t size = spill_.window_size();
    if (!has_more_than_upcoming() || size < least_size || upcoming().size() > entries_in(size) / 2)
      return;
    entries_taken_ -= upcoming().size();
    begin_with(more_entries());
  }

  void copy_lines(std::size_t offset, std::span<char> into) const override {
    spill_.file_.read(extent_.offset + offset, into);
  }

  // Lines are read only on demand, so a long line takes no memory while it waits.
  Lines lines(std::size_t count) override {
    if (lines_.size() == 0) {
      lines_offset_ = upcoming().front().offset;
      lines_ = Buffer<char>(size_of_first(upcoming().size()));
      copy_lines(lines_offset_, {lines_.data(), lines_.size()});
    }
    return {{lines_.data() + (upcoming().front().offset - lines_offset_), size_of_first(count)}};
  }

 private:
  std::size_t entries_in(std::size_t size) const {
    return size * image_.entry_count / image_.size();  // An estimate, from the average line.
  }

  std::span<const Entry> more_entries() override {
    lines_ = {};
    if (!has_more_than_upcoming()) return {};
    spill_.in_windows_ -= window_size_;
    window_size_ = spill_.window_size();
    spill_.in_windows_ += window_size_;

    entries_ = Buffer<Entry>(
        std::clamp<std::size_t>(entries_in(window_size_), 1, image_.entry_count - entries_taken_));
    spill_.file_.read(extent_.offset + image_.entries_offset() + (entries_taken_ * sizeof(Entry)),
                      {reinterpret_cast<char*>(entries_.data()), entries_.size() * sizeof(Entry)});

    std::span<const Entry> entries(entries_.data(), entries_.size());
    while (entries.size() > 1 &&
           entries.back().offset + entries.back().size - entries.front().offset > window_size_) {
      entries = entries.first(entries.size() - 1);
    }
    entries_taken_ += entries.size();
    return entries;
  }

  Spill& spill_;
  RunImage image_;
  TempFile::Extent extent_;
  Entry first_;
  std::size_t entries_taken_ = 1;
  std::size_t window_size_ = 0;
  Buffer<Entry> entries_;
  Buffer<char> lines_;
  std::size_t lines_offset_ = 0;
};

std::unique_ptr<Run> Spill::store(const char* bytes, RunImage image) {
  ASSERT(image.entry_count > 0);
  return std::make_unique<SpilledRun>(*this, bytes, image);
}

std::size_t Spill::window_size() const {
  // Windows that were opened when runs were few may still hold most of the budget.
  const std::size_t left = window_budget_ - std::min<std::size_t>(window_budget_, in_windows_);
  return std::clamp(std::min(window_budget_ / run_count_, left), kibibyte / 2, 256 * kibibyte);
}

}  // namespace singerlake
