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

// While it lives, shows progress below the log, if that goes to a terminal. If stdout does too, it
// shows only for work that is `quiet`, and writes nothing there meanwhile.
class ProgressBar {
 public:
  ProgressBar(const Progress& progress, Log& log, bool is_quiet = false);

 private:
  std::jthread thread_;
};

}  // namespace singerlake
