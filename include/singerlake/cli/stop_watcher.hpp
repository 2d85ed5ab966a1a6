#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

#include <unistd.h>

#include "singerlake/base/file.hpp"
#include "singerlake/base/log.hpp"

namespace singerlake {

// The log's way to stderr. It waits for a slow reader as usual, until a signal has come. From then
// on it drops what stderr does not take within a second, so that the run can still end in order.
class StderrSink : public ByteSink {
 public:
  void write(std::string_view bytes) override;

  // Any thread may call these two.
  void stop_waiting() { may_drop_ = true; }
  std::chrono::seconds stalled_for() const { return sink_.stalled_for(); }

 private:
  bool wait_for_room();

  DescriptorSink sink_{STDERR_FILENO, "stderr"};
  std::atomic<bool> may_drop_ = false;
  bool has_dropped_ = false;
};

// Turns SIGINT, SIGTERM and the closing of stdout into a request to stop, which work answers at
// its next safe point. A second signal ends the process at once. So does the first one if a write
// to stdout or stderr has stalled, because the safe point would never come.
//
// It blocks those signals, so it must be made before any other thread.
class StopWatcher {
 public:
  // The arguments must outlive the watcher.
  StopWatcher(const DescriptorSink& output, StderrSink& errors, Log& log);
  StopWatcher(const StopWatcher&) = delete;
  StopWatcher& operator=(const StopWatcher&) = delete;
  ~StopWatcher() = default;

  std::stop_token token() const { return stop_.get_token(); }
  // Returns SIGINT or SIGTERM if one has come, and otherwise 0.
  int signal() const { return signal_; }

 private:
  void watch_signals(const std::stop_token& quit);
  void report_stalls(const std::stop_token& quit);

  const DescriptorSink& output_;
  StderrSink& errors_;
  Log& log_;
  Descriptor signals_;
  Descriptor wake_;
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  // The first thread never writes, so nothing can keep it from a signal. It ends last, since the
  // second one may be waiting for stderr.
  std::jthread signal_thread_;
  std::jthread report_thread_;
};

}  // namespace singerlake
