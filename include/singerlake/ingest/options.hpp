#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/codec/codec.hpp"

namespace singerlake {

// How to store a tap's messages. target-singerlake(1) says what each means.
struct IngestOptions {
  std::string tap_id;
  Codec codec = Codec::bzip2;
  std::uint64_t max_chunk_size = 0;
  std::optional<std::uint64_t> max_chunk_records;
  std::chrono::duration<double> max_chunk_age{};
  bool validate_records = false;
  bool add_record_metadata = false;
  std::optional<std::uint64_t> max_errors = 0;  // nullopt means no limit.
  TimeZone time_zone;

  std::size_t workers = 1;
  std::size_t buffer_budget = 0;
  std::size_t member_size = 0;  // Plain bytes that are compressed as one piece.
  std::string temp_dir;
  std::size_t max_line_size = 0;
};

}  // namespace singerlake
