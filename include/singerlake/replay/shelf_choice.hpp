#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/lake/listing.hpp"
#include "singerlake/replay/stream_filter.hpp"
#include "singerlake/replay/survey.hpp"

namespace singerlake {

// Which shelves may hold the selected streams. Names decide, and only where a requested name
// matches no shelf is one header read from each, to find streams that are filed otherwise.
class ShelfChoice {
 public:
  // The arguments must outlive the choice.
  ShelfChoice(const Listing& listing, const StreamFilter& filter, const Window& window,
              Survey& survey);

  bool wants(const Chunk& chunk) const { return wanted_[chunk.shelf]; }

  // The lake's streams as far as they are known by now: by headers where any was read, and else
  // by the names of shelves.
  std::set<std::string> known_streams() const;
  // Throws ErrorKind::usage if a pattern matches none of them.
  void check_patterns_match() const;

 private:
  void peek_at_shelves(const Window& window);

  const Listing& listing_;
  const StreamFilter& filter_;
  Survey& survey_;
  std::vector<bool> wanted_;
  std::vector<const Stream*> peeked_;  // By shelf.
};

}  // namespace singerlake
