#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "singerlake/base/instant.hpp"
#include "singerlake/base/time_zone.hpp"
#include "singerlake/replay/memory_plan.hpp"

namespace singerlake {

enum class SchemaMode : std::uint8_t { merged, as_written };
enum class ActivationMode : std::uint8_t { automatic, always, never };

// What to replay, and with how much. tap-singerlake(1) says what each means.
struct ReplayOptions {
  std::string tap_id;
  std::vector<std::string> streams;  // Names or globs. Empty means all.
  Window window;
  TimeZone time_zone;
  SchemaMode schema_mode = SchemaMode::merged;
  ActivationMode activation = ActivationMode::automatic;
  bool trust_file_names = true;

  MemoryPlan memory;
  std::string temp_dir;
  std::size_t max_line_size = 0;
};

}  // namespace singerlake
