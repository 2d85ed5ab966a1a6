#pragma once

#include <map>
#include <string>
#include <vector>

#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// latest_only and shard go by a stream's key, and so are wrong if that changes.
class KeyGuard {
 public:
  // `options` must outlive the guard.
  explicit KeyGuard(const ReplayOptions& options) : options_(options) {}

  // Throws ErrorKind::usage if either is set and an earlier version had another key.
  void check(const SchemaMessage& version);

 private:
  const ReplayOptions& options_;
  std::map<const Stream*, const std::vector<std::string>*> keys_;
};

}  // namespace singerlake
