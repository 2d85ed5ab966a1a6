#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"
#include "singerlake/lake/listing.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"
#include "singerlake/replay/load/workers.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/replay/plan/survey.hpp"

namespace singerlake {

// The arguments that every replay and every inspection needs. All of them must outlive the call.
struct ReplayContext {
  const Store& store;
  const ReplayOptions& options;
  Workers& workers;
  Log& log;
  Progress& progress;
  std::stop_token stop;
};

// The lake as one pass sees it: a listing, and what the pass has learned about each chunk. The
// destructor cancels all tasks of the worker pool, so make a second snapshot for the same Workers
// only while they are idle.
class Snapshot {
  std::stop_source stop_tasks_;
  std::stop_callback<std::function<void()>> forward_stop_;

  static Listing as_requested(Listing files, const SurveyRequest& request) {
    if (!request.wants_originals) return files;
    return with_originals(std::move(files), request.stays_whole);
  }

 public:
  // Lists the lake, unless `listed` is given.
  Snapshot(const ReplayContext& given, SurveyRequest request,
           std::optional<Listing> listed = std::nullopt)
      : forward_stop_(given.stop, [this] { stop_tasks_.request_stop(); }),
        context(given),
        scope(given.options.scope),
        transform(given.options.transform),
        listing(as_requested(
            listed ? std::move(*listed)
                   : list_lake(given.store, scope.tap_id, given.log, scope.streams.narrowing()),
            request)),
        loader(given.store, scope, transform, given.workers, stop_tasks_.get_token()),
        survey(listing, loader, given.workers, given.progress, std::move(request)) {}
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() {
    stop_tasks_.request_stop();
    context.workers.pool.cancel();
  }

  const ReplayContext context;
  const Scope& scope;
  const Transform& transform;
  const Listing listing;
  ChunkLoader loader;
  Survey survey;
};

}  // namespace singerlake
