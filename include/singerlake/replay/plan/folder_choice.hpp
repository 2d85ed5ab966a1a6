#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Which stream folders may hold the selected streams. Names decide, but one header is read of a
// stream folder whose name respells a selected one. Where a requested name matches no stream
// folder, headers are read to find it: first one of each stream folder, and failing that all.
class StreamFolderChoice {
 public:
  // The arguments must outlive the choice.
  explicit StreamFolderChoice(Snapshot& lake);

  bool wants(const Chunk& chunk) const { return wanted_[chunk.folder_index]; }

  // For after the survey. Throws ErrorKind::usage if one of `streams` matches nothing, and warns
  // where the catalog and the lake differ in their streams.
  // `met` are the streams whose messages were read.
  void check_choice(Log& log, std::set<std::string> met) const;

 private:
  std::set<std::string> folder_names() const;
  bool every_request_is_located() const;
  void peek_at_folders(const std::set<std::string>& names);
  // By headers where any was read, and else by the names of folders.
  std::set<std::string> known_streams() const;
  void compare_with_catalog(const Catalog& catalog, const std::set<std::string>& known,
                            Log& log) const;

  Snapshot& lake_;
  const Listing& listing_;
  const StreamFilter& filter_;
  std::vector<bool> wanted_;
  std::vector<const Stream*> peeked_;  // By stream folder.
};

}  // namespace singerlake
