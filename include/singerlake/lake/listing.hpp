#pragma once

#include <string>
#include <vector>

#include "singerlake/base/log.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/folder_pruner.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// The chunks of one tap, in no particular order.
struct Listing {
  std::string tap_id;  // Empty if the lake's paths name no tap.
  std::vector<StreamFolder> folders;
  std::vector<Chunk> chunks;
  std::set<std::string> unlisted_streams;  // The stream folders that were not listed.
};

// Lists one tap's chunks without opening them, and warns about data files that it skips. `tap_id`
// may be empty if the lake has only one tap. Throws ErrorKind::no_chunk if there is no such tap,
// or no chunk.
Listing list_lake(const Store& store, const std::string& tap_id, Log& log,
                  const StreamNarrowing& narrow = {});

// Like list_lake(), but for every tap. Each `tap_id` in the result is the tap's whole path, because
// two taps may have the same last folder name.
std::vector<Listing> list_all_taps(const Store& store, Log& log);

}  // namespace singerlake
