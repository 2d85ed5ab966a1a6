#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "singerlake/columns/column.hpp"

namespace singerlake::postgres {

// How to load. target-postgres-bulk(1) says what each setting means.
struct LoadOptions {
  std::string schema;  // If it is empty, a stream's name gives its schema.
  ColumnOptions columns;
  bool activates_versions = true;
  bool deletes_rows = false;  // Otherwise ACTIVATE_VERSION only marks them.
  bool replaces_nul = false;
  bool validates_records = false;
  std::string state_id;  // If it is empty, the state is only echoed.
  std::chrono::duration<double> max_batch_age{};
  std::optional<std::uint64_t> max_errors = 0;  // nullopt means no limit.

  std::size_t workers = 1;
  // The most bytes to gather while the server takes the batch before.
  std::size_t largest_batch = 0;
  std::string temp_dir;
  std::size_t max_line_size = 0;
};

}  // namespace singerlake::postgres
