#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// A min-heap of the open runs. The run whose next line comes first is on top.
//
// After the top run advances, it is sifted down in place. That takes two comparisons while one run
// keeps winning, whereas a pop and a push would take about 2 log n.
class MergeHeap {
 public:
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  void push(std::shared_ptr<Run> run, std::size_t chunk_rank);

  const std::shared_ptr<Run>& top() const { return items_.front().run; }
  const Position& top_position() const { return items_.front().position; }

  // Returns how many of the top run's next entries share one header and come before all other runs,
  // and before `barrier` if there is one. The result is at least 1.
  std::size_t winning_stretch(const Position* barrier) const;

  void pop_from_top(std::size_t count);
  // Calls Run::look_ahead() for each run.
  void look_ahead(std::size_t least_size);

  // The lines of all runs that come before `end`, or all their lines if `end` is nullopt.
  struct Front {
    std::optional<Position> end;
    std::size_t runs = 0;
    std::size_t size = 0;  // The bytes of the lines and their entries.
  };
  // Returns the longest front that ends by `barrier`, holds only upcoming entries, and takes at
  // most `quota` bytes from each run.
  Front front_within(std::size_t quota, const Position* barrier) const;
  std::size_t count_on_top_before(const std::optional<Position>& end) const {
    return empty() ? 0 : items_.front().count_before(end);
  }

 private:
  struct Item {
    // The position of the run's next entry, copied here so that sifting follows no pointer.
    Position position;
    std::shared_ptr<Run> run;

    std::size_t count_before(const std::optional<Position>& end) const;
  };

  void sift_down();

  std::vector<Item> items_;
};

}  // namespace singerlake
