#pragma once

#include <string>
#include <vector>

#include "singerlake/base/log.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/folder_pruner.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// The chunks of one tap, in no set order.
struct Listing {
  std::string tap_id;  // Empty where the layout names none.
  std::vector<StreamFolder> folders;
  std::vector<Chunk> chunks;
  std::set<std::string> unlisted_streams;  // The names of folders that were not looked into.
};

// Lists a lake without opening a chunk, and warns of data that it passes over. `tap_id` may be
// empty if there is only one tap. Throws ErrorKind::usage if there is no such tap, or no chunk.
Listing list_lake(const Store& store, const std::string& tap_id, Log& log,
                  const StreamNarrowing& narrow = {});

// The same for every tap. Since two may end alike, each id is the whole path that selects the tap.
std::vector<Listing> list_all_taps(const Store& store, Log& log);

}  // namespace singerlake
