#pragma once

#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/plan/snapshot.hpp"

namespace singerlake {

// Decides which stream folders may hold the selected streams. Usually the folder's name decides. If
// the name is only a respelling of a selected stream, such as my_table for "My Table", one header
// in the folder is read. If a requested stream matches no folder, one header in every folder is
// read. If that does not find the stream either, all folders are searched.
class StreamFolderChoice {
 public:
  // The arguments must outlive the choice.
  explicit StreamFolderChoice(Snapshot& lake);

  bool wants(const Chunk& chunk) const { return wanted_[chunk.folder_index]; }

  // Call this after the survey. `met` names the streams whose messages were read. Throws
  // ErrorKind::usage if a pattern in the `streams` setting matches nothing, unless the tap
  // follows the lake. It warns if the catalog and the lake have different streams.
  void check_choice(Log& log, std::set<std::string> met) const;

 private:
  bool every_request_is_located() const;
  void peek_at_folders(const std::set<std::string>& names);
  // Returns the lake's streams. For a folder in which no header was read, it uses the folder's
  // name.
  std::set<std::string> known_streams() const;
  void compare_with_catalog(const Catalog& catalog, const std::set<std::string>& known,
                            Log& log) const;

  Snapshot& lake_;
  const Listing& listing_;
  const StreamFilter& filter_;
  std::vector<bool> wanted_;
  // For each folder, the stream of its sampled header, or null.
  std::vector<const Stream*> peeked_;
};

}  // namespace singerlake
