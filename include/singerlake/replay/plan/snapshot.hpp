#pragma once

#include <functional>
#include <stop_token>

#include "singerlake/base/log.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/lake/listing.hpp"
#include "singerlake/replay/load/chunk_loader.hpp"
#include "singerlake/replay/options/stream_filter.hpp"
#include "singerlake/replay/plan/survey.hpp"

namespace singerlake {

// A listed lake and the workers that read it. The order of the members is the order in which
// they need each other; when it ends, the workers give up what they are doing.
class LakeSession {
  std::stop_source stop_workers_;
  std::stop_callback<std::function<void()>> forward_stop_;

 public:
  // The arguments must outlive the session.
  LakeSession(const Store& store, const ReplayOptions& options, Log& log, Progress& progress,
              const std::stop_token& stop, std::optional<Listing> listed = std::nullopt)
      : forward_stop_(stop, [this] { stop_workers_.request_stop(); }),
        filter(options),
        listing(listed ? std::move(*listed)
                       : list_lake(store, options.tap_id, log, filter.narrowing())),
        loader(store, options, stop_workers_.get_token()),
        pool(options.memory.workers),
        survey(listing, loader, pool, progress, options.extent != Extent::listing) {
    loader.use_idle_workers_of(pool);
  }
  LakeSession(const LakeSession&) = delete;
  LakeSession& operator=(const LakeSession&) = delete;
  ~LakeSession() { stop_workers_.request_stop(); }

  const StreamFilter filter;
  const Listing listing;
  ChunkLoader loader;
  WorkerPool pool;
  Survey survey;
};

}  // namespace singerlake
