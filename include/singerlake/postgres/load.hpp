#pragma once

#include <cstdint>
#include <stop_token>

#include "singerlake/base/log.hpp"
#include "singerlake/base/progress.hpp"
#include "singerlake/ingest/input.hpp"
#include "singerlake/postgres/connection.hpp"
#include "singerlake/postgres/options.hpp"
#include "singerlake/singer/metrics.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake::postgres {

struct LoadSummary {
  CountsByStream records_by_stream;
  std::uint64_t rejected = 0;
};

// Loads the Singer messages of `input`, and writes a STATE's value to `state_output` once all
// before it is committed. `dead_letter` may be null. If the input is bad or a stop is requested,
// this commits up to the last STATE, and then throws.
//
// The work is a pipeline. This thread reads and checks lines, workers convert them to rows, and one
// more thread sends a batch to the server while the next one is being gathered.
LoadSummary load(Input& input, Connection& connection, const LoadOptions& options,
                 WritableStore* dead_letter, ByteSink& state_output, Log& log, Progress& progress,
                 const std::stop_token& stop);

}  // namespace singerlake::postgres
