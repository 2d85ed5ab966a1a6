#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/replay/replayer.hpp"
#include "singerlake/store/watched_store.hpp"

namespace singerlake {
namespace {

using Seconds = std::chrono::duration<double>;

// Makes a pass whenever the lake has changed, and tries again after a failure that may pass.
class Follower {
 public:
  Follower(const ReplayContext& context, WatchedStore& store, Replayer& replayer)
      : store_(store),
        replayer_(replayer),
        log_(context.log),
        stop_(context.stop),
        interval_(context.options.scope.poll_interval.value_or(Seconds())) {}

  void run() {
    while (true) {
      if (has_changed()) try_pass();
      if (replayer_.has_reached_limit()) return;
      replayer_.log_metrics_if_due();
      pause();
    }
  }

 private:
  bool has_changed() {
    try {
      return store_.poll();
    } catch (const Error&) {
      // The full listing of the pass reports the failure, if it lasts.
      store_.forget_listing();
      return true;
    }
  }

  void try_pass() {
    const std::uint64_t records_before = replayer_.record_count();
    log_.skip_warnings_since_last_call();
    try {
      replayer_.catch_up();
    } catch (const Error& error) {
      store_.forget_listing();
      if (error.kind() == ErrorKind::no_chunk) {
        has_reached_store_ = true;
        failures_ = 0;
        return log_.warn(fmt::format("waiting for the first chunk: {}", error.what()));
      }
      if (!may_pass(error)) throw;
      ++failures_;
      return log_.warn(fmt::format("trying again after a failure: {}", error.what()));
    }
    has_reached_store_ = true;
    if (std::exchange(failures_, 0) > 0) log_.info("the lake can be read again");
    if (const std::uint64_t count = replayer_.record_count() - records_before)
      log_.info(fmt::format("sent {}; waiting for more", counted(count, "record")));
  }

  bool may_pass(const Error& error) const {
    if (!replayer_.can_go_on()) return false;
    // Credentials that have never worked are a mistake in the settings.
    return error.kind() == ErrorKind::io ||
           (error.kind() == ErrorKind::denied && has_reached_store_);
  }

  // After failures, the pause doubles up to half a minute.
  void pause() {
    const Seconds longest = std::max(interval_, Seconds(30));
    const Seconds time = std::min(longest, interval_ * (1 << std::clamp(failures_ - 1, 0, 20)));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop_, time, [] { return false; });
    if (stop_.stop_requested()) replayer_.send_state();
    throw_if_stopped(stop_);
  }

  WatchedStore& store_;
  Replayer& replayer_;
  Log& log_;
  std::stop_token stop_;
  Seconds interval_;
  bool has_reached_store_ = false;
  int failures_ = 0;  // Since the last pass that succeeded.
};

}  // namespace

ReplaySummary follow(const ReplayContext& context, const State& state, WritableStore* dead_letter,
                     ByteSink& out) {
  ASSERT(context.options.scope.follows());
  WatchedStore store(context.store);
  const ReplayContext watched{store,       context.options,  context.workers,
                              context.log, context.progress, context.stop};
  Replayer replayer(watched, state, dead_letter, out);
  try {
    Follower(watched, store, replayer).run();
  } catch (const Error&) {
    replayer.log_report(false);
    throw;
  }
  replayer.log_report(true);
  return replayer.summary();
}

}  // namespace singerlake
