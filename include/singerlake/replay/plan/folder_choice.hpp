#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Which shelves may hold the selected streams. Names decide, but one header is read of a shelf
// whose name respells a selected one. Where a requested name matches no shelf, headers are read to
// find it: first one of each shelf, and failing that all.
class ShelfChoice {
 public:
  // The arguments must outlive the choice.
  ShelfChoice(LakeSession& lake, const ReplayOptions& options);

  bool wants(const Chunk& chunk) const { return wanted_[chunk.shelf]; }

  // For after the survey. Throws ErrorKind::usage if one of `streams` matches nothing, and warns
  // where the catalog and the lake differ in their streams.
  // `met` are the streams whose messages were read.
  void check_choice(Log& log, std::set<std::string> met) const;

 private:
  std::set<std::string> shelf_names() const;
  bool every_request_is_located() const;
  void peek_at_shelves(const std::set<std::string>& names);
  // By headers where any was read, and else by the names of shelves.
  std::set<std::string> known_streams() const;
  void compare_with_catalog(const Catalog& catalog, const std::set<std::string>& known,
                            Log& log) const;

  LakeSession& lake_;
  const Listing& listing_;
  const ReplayOptions& options_;
  std::vector<bool> wanted_;
  std::vector<const Stream*> peeked_;  // By shelf.
};

}  // namespace singerlake
