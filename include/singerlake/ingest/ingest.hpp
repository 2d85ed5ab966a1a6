#pragma once

#include <cstdint>
#include <stop_token>

#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"
#include "singerlake/ingest/input.hpp"
#include "singerlake/ingest/options.hpp"
#include "singerlake/singer/metrics.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

struct IngestSummary {
  CountsByStream records_by_stream;
  std::uint64_t records = 0;
  std::uint64_t chunks = 0;
  std::uint64_t bytes = 0;  // As stored.
};

// Stores the messages of `input`. It writes the value of a STATE to `state_output` only once every
// message before that STATE is durable. On bad input or a request to stop, it publishes the
// messages that it holds, and then throws.
IngestSummary ingest(Input& input, WritableStore& store, const IngestOptions& options,
                     ByteSink& state_output, Log& log, Progress& progress,
                     const std::stop_token& stop);

}  // namespace singerlake
