#pragma once

#include <algorithm>

#include "singerlake/ingest/compressor_pool.hpp"
#include "singerlake/ingest/publisher.hpp"
#include "singerlake/ingest/state_watermark.hpp"

namespace singerlake {

// The way from the reading thread to the lake, which all streams share. The order of the members
// is the order in which they need each other.
struct IngestContext {
  // The arguments must outlive the context.
  IngestContext(WritableStore& store, const IngestOptions& settings, ByteSink& state_output)
      : options(settings), compressors(settings), publisher(store, settings, state_output) {}

  void echo_safe_state() {
    if (auto state = watermark.take_safe_state()) publisher.echo(std::move(state));
  }

  // Now, to the microsecond that databases keep. It never goes back, even if the clock does.
  Instant time_of_receipt() {
    Instant now = Instant::now();
    now.nanoseconds -= now.nanoseconds % 1000;
    return last_receipt = std::max(last_receipt, now);
  }

  const IngestOptions& options;
  CompressorPool compressors;
  Publisher publisher;
  StateWatermark watermark;
  Instant last_receipt;
};

}  // namespace singerlake
