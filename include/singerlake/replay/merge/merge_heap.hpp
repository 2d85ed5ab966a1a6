#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// The open runs, with the one that comes next on top.
//
// The top is sifted down in place after it moves on. That takes two comparisons while one run
// keeps winning, where a pop and a push would take about 2 log n.
class MergeHeap {
 public:
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  void push(std::shared_ptr<Run> run, std::size_t chunk_rank);

  const std::shared_ptr<Run>& top() const { return items_.front().run; }
  const Position& top_position() const { return items_.front().position; }

  // How many of the top's upcoming entries share its header and come before all other runs, and
  // before `barrier` if there is one. That is at least 1.
  std::size_t winning_stretch(const Position* barrier) const;

  void pop_from_top(std::size_t count);

  // All that comes before `end`, or everything.
  struct Front {
    std::optional<Position> end;
    std::size_t runs = 0;
    std::size_t size = 0;  // Of lines and entries.
  };
  // The longest front before `barrier` that is all in memory, with at most `quota` of each run.
  Front front_within(std::size_t quota, const Position* barrier) const;
  std::size_t count_on_top_before(const std::optional<Position>& end) const {
    return empty() ? 0 : items_.front().count_before(end);
  }

 private:
  struct Item {
    Position position;  // Of the run's next entry; here so that sifting follows no pointer.
    std::shared_ptr<Run> run;

    std::size_t count_before(const std::optional<Position>& end) const;
  };

  void sift_down();

  std::vector<Item> items_;
};

}  // namespace singerlake
