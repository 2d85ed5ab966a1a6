#pragma once

#include <optional>
#include <vector>

#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// What has changed behind a bookmark since it was written.
struct Audit {
  // From the first second of the earliest chunk that may be late, to that of the last.
  std::optional<SecondRange> late;
  // Those that can be told for sure.
  std::vector<const Chunk*> late_chunks;
  // Where some chunks have expired and others not. A late chunk there cannot be told.
  std::optional<SecondRange> partly_expired;
};

// Changes to chunks outside `window` do not count.
Audit audit(const ChunkLedger& ledger, const Bookmark& bookmark, const Window& window);

}  // namespace singerlake
