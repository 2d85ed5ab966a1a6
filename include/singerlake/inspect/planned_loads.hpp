#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "singerlake/inspect/load_check.hpp"
#include "singerlake/replay/options/options.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// Holds a LoadCheck for each SCHEMA that a replay with the same settings would send. Safe to share
// between threads.
class PlannedLoads {
 public:
  // `planned` are the versions that a replay knows before it starts, in chunk order. `transform`
  // must outlive this.
  PlannedLoads(const std::vector<const SchemaMessage*>& planned, const Transform& transform);

  // Returns the check for records that were stored under `version`. In merged mode, all planned
  // versions of a stream share one.
  const LoadCheck& check_for(const SchemaMessage& version);

 private:
  const LoadCheck& make_check(const std::vector<const SchemaMessage*>& versions);

  const Transform& transform_;
  std::mutex mutex_;
  std::deque<LoadCheck> checks_;
  std::map<const SchemaMessage*, const LoadCheck*> by_version_;
};

}  // namespace singerlake
