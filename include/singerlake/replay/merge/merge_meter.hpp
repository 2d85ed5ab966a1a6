#pragma once

#include <vector>

#include "singerlake/base/progress.hpp"
#include "singerlake/replay/plan/plan.hpp"

namespace singerlake {

// Keeps Progress up to date. Each chunk is weighted by its stored size, which is the only size
// known in advance. A chunk counts as done as its lines are sent, not as it is read, because the
// target usually sets the pace.
class MergeMeter {
 public:
  MergeMeter(const Plan& plan, Progress& progress) : progress_(progress) {
    double total = 0;
    for (const SurveyedChunk* chunk : plan.chunks) {
      total += weights_.emplace_back(static_cast<double>(chunk->stat.size + 1));
    }
    for (double& weight : weights_) weight /= total;
    progress_.has_begun = true;
  }

  void on_chunk_opened(std::size_t rank, std::uint64_t bytes_to_send) {
    if (bytes_to_send == 0) {
      done_ += weights_[rank];
    } else {
      weights_[rank] /= static_cast<double>(bytes_to_send);
    }
  }

  void on_passed(std::size_t rank, std::size_t bytes) {
    done_ += weights_[rank] * static_cast<double>(bytes);
    progress_.fraction_done.store(done_, std::memory_order_relaxed);
  }

 private:
  Progress& progress_;
  // Each element is the weight of a whole chunk until that is opened, and then the weight of one of
  // its output bytes.
  std::vector<double> weights_;
  double done_ = 0;
};

}  // namespace singerlake
