#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/inspect/page.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

struct Amount {
  std::uint64_t chunks = 0;
  std::uint64_t bytes = 0;
  std::uint64_t records = 0;
};

struct StreamReport {
  std::string tap_id;
  std::string stream;
  Amount before;  // These two cover only the chunks that are replaced, and their successors.
  Amount after;
  std::uint64_t untouched_chunks = 0;
  std::uint64_t leftover_files = 0;  // From an earlier run.
};

struct SkippedChunk {
  std::string file;
  std::string reason;
};

// What a maintenance run has done, or what a dry run would do.
struct MaintenanceReport {
  bool is_applied = false;
  std::vector<StreamReport> streams;
  std::vector<SkippedChunk> skipped;
  // Only erase sets this: the files that are no chunks, and in which it has found a value.
  std::optional<std::vector<std::string>> files_with_value;
};

Json to_json(const MaintenanceReport& report);
void print(const MaintenanceReport& report, Page& page);

}  // namespace singerlake
