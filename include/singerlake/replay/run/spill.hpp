#pragma once

#include <atomic>
#include <string>

#include "singerlake/base/temp_file.hpp"
#include "singerlake/replay/run/run.hpp"

namespace singerlake {

// Stores runs in the temporary file. Each run is read back piece by piece through a buffer, its
// window. The windows share one budget, so they get smaller as more runs are spilled. A Spill must
// outlive its runs. It is safe to share between threads.
class Spill {
 public:
  Spill(std::string folder, std::size_t window_budget)
      : file_(std::move(folder)), window_budget_(window_budget) {}

  std::unique_ptr<Run> store(const char* bytes, RunImage image);
  std::uint64_t peak_size() const { return file_.peak_size(); }

 private:
  class SpilledRun;

  std::size_t window_size() const;

  TempFile file_;
  std::size_t window_budget_;
  std::atomic<std::size_t> run_count_ = 0;
  std::atomic<std::size_t> in_windows_ = 0;
};

}  // namespace singerlake
