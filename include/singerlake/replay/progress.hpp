#pragma once

#include <atomic>
#include <cstdint>

namespace singerlake {

// How far a replay has come. It writes these, and any thread may read them.
struct Progress {
  std::atomic<std::uint64_t> chunks_to_survey = 0;
  std::atomic<std::uint64_t> chunks_surveyed = 0;

  std::atomic<bool> merging = false;
  std::atomic<double> fraction_merged = 0;  // Of the chunks' stored bytes.
  std::atomic<std::uint64_t> records = 0;
};

}  // namespace singerlake
