#pragma once

#include <map>
#include <string>

#include "singerlake/base/log.hpp"
#include "singerlake/ingest/stream_writer.hpp"
#include "singerlake/schema/validator.hpp"
#include "singerlake/singer/interner.hpp"
#include "singerlake/singer/metrics.hpp"
#include "singerlake/singer/projector.hpp"

namespace singerlake {

// Turns each SCHEMA, RECORD and ACTIVATE_VERSION into the line to be stored, and passes that to the
// writer of its stream.
class Router {
 public:
  // The arguments must outlive the router.
  Router(IngestContext& context, Log& log) : context_(context), log_(log) {}

  // Throws ErrorKind::bad_line, having stored nothing, if the message cannot be stored.
  void route(std::string_view line, const Envelope& envelope, std::uint64_t line_number);

  // Returns the JSON Schema in force for the stream, or null if it has had no SCHEMA.
  const Json* schema_of(std::string_view stream) const;
  std::map<std::string, StreamWriter, std::less<>>& writers() { return writers_; }
  CountsByStream records_by_stream() const;
  std::uint64_t record_count() const { return record_count_; }

 private:
  StreamWriter& writer_of(std::string_view stream);
  void route_schema(std::string_view line, const Envelope& envelope);
  void route_record(std::string_view line, const Envelope& envelope);
  StatedTime time_as_written(const Envelope& envelope);
  std::string_view with_metadata(RecordLine line, Instant extracted_at);
  void check_fits(std::size_t stored_size) const;

  IngestContext& context_;
  TimeReader times_{context_.options.time_zone};
  Log& log_;
  Interner interner_;
  std::map<std::string, StreamWriter, std::less<>> writers_;
  std::map<std::string_view, const Json*> schemas_;
  std::map<std::size_t, RecordValidator> validators_;  // By the schema's identity.
  LineEditor editor_;
  Projector projector_;
  AddedMembers metadata_{{"_sdc_extracted_at", "_sdc_received_at"}};
  std::uint64_t record_count_ = 0;
};

}  // namespace singerlake
