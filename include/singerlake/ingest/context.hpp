#pragma once

#include <algorithm>

#include "singerlake/ingest/compressor_pool.hpp"
#include "singerlake/ingest/publisher.hpp"
#include "singerlake/ingest/state_watermark.hpp"

namespace singerlake {

// The stages between the reading thread and the lake, which all streams share. Each member is
// declared after those that it depends on.
struct IngestContext {
  // The arguments must outlive the context.
  IngestContext(WritableStore& store, const IngestOptions& settings, ByteSink& state_output)
      : options(settings), compressors(settings), publisher(store, settings, state_output) {}

  void echo_safe_state() {
    if (auto state = watermark.take_safe_state()) publisher.echo(std::move(state));
  }

  // Returns the current time, rounded down to the microseconds that databases keep. The result
  // never decreases, even if the clock is set back.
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
