#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/log.hpp"

namespace singerlake {

// Turns SIGINT, SIGTERM and the closing of stdout into a request to stop, which work answers at
// its next safe point. A second signal ends the process at once, and so does the first where
// stdout has stalled, since that point would never come.
//
// It blocks those signals, and so must be made before any other thread.
class StopWatcher {
 public:
  // The arguments must outlive the watcher.
  StopWatcher(const DescriptorSink& output, Log& log);
  StopWatcher(const StopWatcher&) = delete;
  StopWatcher& operator=(const StopWatcher&) = delete;
  ~StopWatcher();

  std::stop_token token() const { return stop_.get_token(); }
  // SIGINT or SIGTERM, if one has come; else 0.
  int signal() const { return signal_; }

 private:
  void watch();
  void check_for_stall();

  const DescriptorSink& output_;
  Log& log_;
  bool warned_of_stall_ = false;
  Descriptor signals_;
  Descriptor quit_;
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  std::thread thread_;
};

}  // namespace singerlake
