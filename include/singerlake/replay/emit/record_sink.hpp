#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "singerlake/json/value.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/run/run.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// A schema that will be sent, and the stored versions whose records go out under it.
struct PlannedSchema {
  const Stream* stream = nullptr;
  Json schema;
  std::vector<const SchemaMessage*> versions;
};

// Visits each different schema that is known before the first record. A merged stream has one.
using PlannedSchemas = std::function<void(const std::function<void(const PlannedSchema&)>&)>;

// An output format. The emitter gives a sink everything in its final order, on one thread.
//
// To add a format, derive from this class and choose it in make_sink() in replayer.cpp. If its rows
// are not RECORD lines, also write a RowEncoder, so that the workers do the encoding.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  // Returns whether the sink writes RECORD lines as they are. Such a sink needs no encoder, holds
  // no row back, and accepts the rows of several streams in one call.
  virtual bool passes_lines_through() const = 0;
  virtual RowEncoderFactory row_encoder(const PlannedSchemas& /*schemas*/) { return {}; }

  // Each `line` ends in a newline. The sink must send it after all earlier rows of its stream.
  virtual void schema(const Stream& stream, std::string line) = 0;
  virtual void activate(const Stream& stream, std::string line) = 0;
  // `count` must be at most room_for(stream).
  virtual void rows(const Stream& stream, Lines rows, std::uint64_t count) = 0;
  // The STATE must cover no row that the sink still holds.
  virtual void checkpoint(std::string line) = 0;

  // Returns how many more rows the sink takes before a checkpoint is due. The result is at least 1.
  virtual std::uint64_t room_for(const Stream& stream) const = 0;
  virtual bool holds_rows_of(const Stream& /*stream*/) const { return false; }

  // Writes out what is ready, so that the target can work while the replay waits.
  virtual void flush() = 0;
  // Starts to send the rows that are held back, so that the next checkpoint can cover them.
  virtual void release_rows() {}
  // Waits until everything is written.
  virtual void finish() { flush(); }
};

}  // namespace singerlake
