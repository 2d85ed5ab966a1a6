#pragma once

#include <atomic>
#include <cstdint>

namespace singerlake {

// The progress of a run. The run writes these fields, and any thread may read them.
struct Progress {
  std::atomic<std::uint64_t> chunks_to_survey = 0;
  std::atomic<std::uint64_t> chunks_surveyed = 0;

  std::atomic<bool> has_begun = false;  // The survey, if there is one, is over.
  std::atomic<double> fraction_done = 0;
  std::atomic<std::uint64_t> records = 0;
};

}  // namespace singerlake
