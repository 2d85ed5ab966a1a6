#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

struct Plan {
  // In chunk order, so an index is a Position's chunk_rank. The survey owns them.
  std::vector<SurveyedChunk*> chunks;
  // For each chunk of the listing, why it is not among those. Null if it is.
  std::vector<const char*> reasons_to_skip;
  // The versions that those are known to hold of the selected streams, in the same order.
  std::vector<const SchemaMessage*> schemas;
  // Files with no range in which faults were passed over, in the run or not: a fault has no time.
  std::vector<const SurveyedChunk*> faulty_unranged;
  // Streams that have data before the window, in chunks that are not among those.
  std::set<std::string, std::less<>> streams_with_earlier_data;
};

// Prunes the listing by names and bookmarks, surveys what is left, and prunes again by what that
// showed. At level debug, the log gives the reason for each chunk that is left out.
Plan make_plan(Snapshot& lake, Resumption& resumption);

}  // namespace singerlake
