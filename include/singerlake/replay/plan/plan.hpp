#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

struct Plan {
  // The chunks to read, in chunk order, so an index here is a Position's chunk_rank. The survey
  // owns them.
  std::vector<SurveyedChunk*> chunks;
  // For each chunk of the listing, the reason why it is skipped, or null if it is read.
  std::vector<const char*> reasons_to_skip;
  // The schema versions of the selected streams that the survey found in `chunks`, in chunk order.
  std::vector<const SchemaMessage*> schemas;
  // The unranged chunks in which faults were skipped. A fault has no time and so may belong to this
  // run, which is why chunks that are not in `chunks` count too.
  std::vector<const SurveyedChunk*> faulty_unranged;
  // The streams that have data before the window, even if only in chunks that are skipped.
  std::set<std::string, std::less<>> streams_with_earlier_data;
  // If this is set, the rest is empty, because the listing has a rewritten chunk whole that the run
  // needs the originals of. That cannot happen unless the SurveyRequest has `stays_whole`.
  bool needs_originals = false;
};

// Returns true for the rewritten chunks that are outside the window or behind a bookmark. Leaving
// those whole saves most of the work of a short run on an old lake. The arguments must outlive the
// result.
StaysWhole out_of_reach(const Scope& scope, const State& state);

// Chooses the chunks to read. It prunes the listing by file names and bookmarks, surveys the rest,
// and prunes again by what the survey found. At the debug level, it logs why each chunk is skipped.
Plan make_plan(Snapshot& lake, Resumption& resumption);

}  // namespace singerlake
