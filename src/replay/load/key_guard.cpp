#include "singerlake/replay/load/key_guard.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {

void KeyGuard::check(const SchemaMessage& version) {
  if (!options_.latest_only && !options_.shard) return;
  const std::vector<std::string>& keys = options_.keys_of(version);
  const std::vector<std::string>& first = *keys_.emplace(version.stream, &keys).first->second;
  if (std::ranges::is_permutation(first, keys)) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("stream '{}' changes its key, between [{}] and [{}], so {} cannot be used",
                  version.stream->name, list_for_people(first), list_for_people(keys),
                  options_.shard ? "shard" : "latest_only"))
      .with_remedy(
          "Replay it without that, or each side of the change by itself; `singerlake schemas` says "
          "when it was");
}

}  // namespace singerlake
