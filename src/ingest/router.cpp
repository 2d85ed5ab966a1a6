#include "singerlake/ingest/router.hpp"

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {

void Router::route(std::string_view line, const Envelope& envelope, std::uint64_t line_number) {
  if (envelope.type == MessageType::record) {
    route_record(line, envelope);
  } else if (envelope.type == MessageType::schema) {
    route_schema(line, envelope);
  } else {
    const StatedTime stated = time_as_written(envelope);
    check_fits(editor_.normalize(line, stated.faults, Instant{0, Instant::last_nanosecond}).size());
    writer_of(envelope.stream).add_activation({std::string(line), line_number, stated});
  }
}

const Json* Router::schema_of(std::string_view stream) const {
  const auto known = schemas_.find(stream);
  return known == schemas_.end() ? nullptr : known->second;
}

CountsByStream Router::records_by_stream() const {
  CountsByStream counts;
  for (const auto& [stream, writer] : writers_) counts.emplace(stream, writer.records());
  return counts;
}

StreamWriter& Router::writer_of(std::string_view stream) {
  if (const auto known = writers_.find(stream); known != writers_.end()) return known->second;
  return writers_.try_emplace(std::string(stream), std::string(stream), context_).first->second;
}

void Router::route_schema(std::string_view line, const Envelope& envelope) {
  const SchemaMessage& schema = interner_.schema(line, envelope);
  std::string stored(
      editor_.normalize(line, {.lower_case_type = !envelope.type_is_upper_case}, {}));
  if (context_.options.add_record_metadata) {
    Json added = Json::object();
    for (const std::string& name : metadata_.names) {
      added.set(name, Json::from_checked(R"({"type":["null","string"],"format":"date-time"})"));
    }
    Json message = schema.message;
    add_properties(*message.find("schema"), added);
    stored = to_string(message);
  }
  check_fits(stored.size());
  if (context_.options.validate_records && !validators_.contains(schema.identity)) {
    const RecordValidator& validator =
        validators_.try_emplace(schema.identity, schema.schema()).first->second;
    if (const auto warning = validator.warning(schema.stream->name)) log_.warn(*warning);
  }
  schemas_[schema.stream->name] = &schema.schema();
  writer_of(envelope.stream).set_schema(std::move(stored), schema.identity);
}

void Router::route_record(std::string_view line, const Envelope& envelope) {
  const auto writer = writers_.find(envelope.stream);
  if (writer == writers_.end() || !writer->second.has_schema())
    throw record_before_schema(envelope);
  if (context_.options.validate_records) {
    const RecordValidator& validator = validators_.at(writer->second.schema_identity());
    if (const auto violation = validator.check(record_in({line, envelope.fitted})))
      throw Error(ErrorKind::bad_line, violation->describe());
  }
  const StatedTime stated = time_as_written(envelope);
  const Instant time = stated.time ? *stated.time : context_.time_of_receipt();
  if (context_.options.add_record_metadata) line = with_metadata({line, envelope.fitted}, time);
  line = editor_.normalize(line, stated.faults, time);
  check_fits(line.size());
  writer->second.add_record(line, time);
  ++record_count_;
  if (writer->second.is_first_to_overtake(time, !stated.time)) {
    log_.warn(fmt::format(
        "stream '{}' mixes records with and without a time, so a replay will send some before "
        "others that came earlier, and an older row may win. To keep their order, save the tap's "
        "output, and store it with: tap-singerlake --lake FILE --schema-mode as_written "
        "--activate-version always | target-singerlake",
        excerpt(envelope.stream)));
  }
}

// A time in an unusual format is stored as it is. It is normalized only on replay.
StatedTime Router::time_as_written(const Envelope& envelope) {
  StatedTime stated = stated_time(envelope, times_);
  if (envelope.time_extracted) stated.faults.unusual_time = false;
  return stated;
}

std::string_view Router::with_metadata(RecordLine line, Instant extracted_at) {
  metadata_.text = fmt::format(R"("_sdc_extracted_at":"{}","_sdc_received_at":"{}")",
                               to_string(extracted_at), to_string(context_.time_of_receipt()));
  return projector_.project(line, Selection(), {}, metadata_);
}

// A line can grow when we add a time or metadata. It must still fit in max_line_size, or a replay
// with the same limit would refuse it.
void Router::check_fits(std::size_t stored_size) const {
  if (stored_size <= context_.options.max_line_size) return;
  throw Error(ErrorKind::bad_line,
              "with its time or metadata added, the line is longer than max_line_size, which is " +
                  format_size(context_.options.max_line_size) + "; raise that setting to store it");
}

}  // namespace singerlake
