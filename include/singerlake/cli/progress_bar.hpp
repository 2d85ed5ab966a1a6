#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"

namespace singerlake {

// "[=====>      ]  42%  1,200,000 records  310k/s  0:12 left", in fewer than `columns`.
std::string progress_line(const Progress& progress, std::chrono::duration<double> elapsed,
                          std::size_t columns);

// Shows progress below the log while it lives, if the log goes to a terminal. If stdout is a
// terminal too, the bar shows only if the work `is_quiet`, which means that it prints nothing
// meanwhile.
class ProgressBar {
 public:
  ProgressBar(const Progress& progress, Log& log, bool is_quiet = false);

 private:
  std::jthread thread_;
};

}  // namespace singerlake
