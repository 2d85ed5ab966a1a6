#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "singerlake/base/log.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/folder_pruner.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// One version of a folder's history. Number 0 stands for none.
struct StoredHistory {
  std::uint64_t number = 0;
  FileStat stat;
  std::shared_ptr<const History> history = std::make_shared<History>();
};

// The histories that earlier listings have read, by the key of their stream's folder.
using HistoryCache = std::map<std::string, StoredHistory>;

// A folder's history, and how the folder's files differ from it. Files are given by name.
struct FolderHistory {
  std::string folder;
  StoredHistory stored;
  std::optional<Error> damage;  // If this is set, the history counts as empty.
  // The files that an unfinished rewrite has left. They are not among the listing's chunks.
  std::vector<FileToRemove> staged;
  std::vector<FileToRemove> replaced;
  // The rewritten chunks that are gone, and those that have another size.
  std::set<std::string> missing;
  std::set<std::string> changed;
  // The keys of the ordinary chunks that have the name of an original, with that original's size.
  std::map<std::string, std::uint64_t> namesakes;
};

// The chunks of one tap, in no particular order.
struct Listing {
  std::string tap_id;  // Empty if the lake's paths name no tap.
  std::vector<StreamFolder> folders;
  std::vector<Chunk> chunks;
  std::set<std::string> unlisted_streams;  // The stream folders that were not listed.
  std::vector<FolderHistory> histories;
  std::vector<Chunk> emptied;          // The entries of those histories that have no file.
  std::set<std::string> folder_names;  // Both names of each folder, even an empty one.

  bool has_folder_named(const std::string& stream) const {
    return !stream.empty() && folder_names.contains(stream);
  }
};

// Lists one tap's chunks without opening them, and warns about data files that it skips. `tap_id`
// may be empty if the lake has only one tap. Throws ErrorKind::no_chunk if there is no such tap,
// or no chunk. A caller that lists a lake many times should give a `cache`.
Listing list_lake(const Store& store, const std::string& tap_id, Log& log,
                  const StreamNarrowing& narrow = {}, HistoryCache* cache = nullptr);

// Like list_lake(), but for every tap. Each `tap_id` in the result is the tap's whole path, because
// two taps may have the same last folder name.
std::vector<Listing> list_all_taps(const Store& store, Log& log);

}  // namespace singerlake
