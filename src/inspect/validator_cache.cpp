#include "singerlake/inspect/validator_cache.hpp"

#include <utility>

namespace singerlake {

void ValidatorCache::start_chunk() {
  previous_ = std::exchange(current_, {});
}

const RecordValidator& ValidatorCache::validator_for(const SchemaMessage& version) {
  if (const auto known = current_.find(&version); known != current_.end()) return known->second;
  if (auto kept = previous_.extract(&version))
    return current_.insert(std::move(kept)).position->second;
  const RecordValidator& made = current_.try_emplace(&version, version.schema()).first->second;
  if (const auto warning = made.warning(version.stream->name)) warnings_.insert(*warning);
  return made;
}

}  // namespace singerlake
