#pragma once

#include <memory>
#include <vector>

#include "singerlake/replay/run.hpp"

namespace singerlake {

// The open runs, with the one that comes next on top.
//
// The top is sifted down in place after it moves on. That takes two comparisons while one run
// keeps winning, where a pop and a push would take about 2 log n.
class MergeHeap {
 public:
  bool empty() const { return items_.empty(); }
  void push(std::unique_ptr<Run> run, std::size_t chunk_rank);

  Run& top() const { return *items_.front().run; }
  const Position& top_position() const { return items_.front().position; }

  // How many of the top's upcoming entries share its label and come before all other runs, and
  // before `barrier` if there is one. At least 1, at most `most`.
  std::size_t winning_stretch(const Position* barrier, std::size_t most) const;

  void pop_from_top(std::size_t count);

 private:
  struct Item {
    Position position;  // Of the run's next entry; here so that sifting follows no pointer.
    std::unique_ptr<Run> run;
  };

  void sift_down();

  std::vector<Item> items_;
};

}  // namespace singerlake
