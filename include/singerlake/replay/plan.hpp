#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/base/log.hpp"
#include "singerlake/replay/options.hpp"
#include "singerlake/replay/stream_filter.hpp"
#include "singerlake/replay/survey.hpp"

namespace singerlake {

struct Plan {
  // In chunk order, so an index is a Position's chunk_rank. The survey owns them.
  std::vector<SurveyedChunk*> chunks;
  // Streams that have data before the window, in chunks that are not among those.
  std::set<std::string, std::less<>> cut_streams;
};

// Prunes the listing by names, surveys what is left, and prunes again by what that showed.
// At level debug, the log gives the reason for each chunk that is left out.
Plan make_plan(const Listing& listing, const ReplayOptions& options, const StreamFilter& filter,
               Survey& survey, Log& log);

}  // namespace singerlake
