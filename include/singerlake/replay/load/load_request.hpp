#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// What latest_only and batches must know of the whole run before any chunk can be made final.
struct Foresight {
  std::unique_ptr<SpillSpace> space;
  // For each chunk, the numbers of the lines that a later record supersedes, eight bytes each.
  std::map<const Chunk*, SpillBuffer> superseded;
  // The top-level properties that the merged schema calls date-time.
  std::map<const Stream*, std::vector<std::string>> date_times;
};

}  // namespace singerlake
