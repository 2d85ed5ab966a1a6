#include "singerlake/singer/lenient_parser.hpp"

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

// The JSON text of each member that we know. A view is empty if the member is absent.
struct Members {
  explicit Members(std::string_view message) {
    std::string scratch;
    for (json::Parts parts(message); const auto part = parts.next();) {
      const std::string_view key = json::unquote(part->quoted_key, scratch);
      if (key == "type") type = part->value;
      if (key == "stream") stream = part->value;
      if (key == "record") record = part->value;
      if (key == "schema") schema = part->value;
      if (key == "value") value = part->value;
      if (key == "version") version = part->value;
      if (key == "time_extracted") time = part->value;
    }
  }

  std::string_view type, stream, record, schema, value, version, time;
};

MessageType type_named(std::string_view name) {
  if (equals_ignoring_case(name, "RECORD")) return MessageType::record;
  if (equals_ignoring_case(name, "SCHEMA")) return MessageType::schema;
  if (equals_ignoring_case(name, "ACTIVATE_VERSION")) return MessageType::activate_version;
  if (equals_ignoring_case(name, "BATCH")) return MessageType::batch;
  return equals_ignoring_case(name, "STATE") ? MessageType::state : MessageType::unknown;
}

std::optional<std::string_view> time_text(std::string_view key, std::string_view value,
                                          std::string& scratch) {
  if (value.empty() || value == "null") return std::nullopt;
  if (!value.starts_with('"')) {
    throw Error(
        key == "time_extracted" ? LineFlaw::bad_time_extracted : LineFlaw::bad_time_in_record,
        fmt::format(R"({} is {}, not a time such as "2024-03-01T10:00:00Z")", key, excerpt(value)));
  }
  return json::unquote(value, scratch);
}

}  // namespace

bool check_is_object(std::string_view line) {
  const std::string_view text = json::skip_space(line);
  if (text.substr(0, 8).find('\0') != std::string_view::npos) {
    throw text.starts_with(std::string(4, '\0'))
        ? Error(LineFlaw::zero_bytes,
                "the line starts with zero bytes, which usually come from a crash or a failed copy")
        : Error(LineFlaw::not_utf8, "the text is UTF-16 or binary, but must be UTF-8");
  }
  if (text.starts_with("[{"))
    throw Error(LineFlaw::json_array,
                "the file holds a JSON array, but each message must be on its own line");
  if (!text.starts_with('{') && text != "[") {
    throw Error(LineFlaw::not_an_object,
                fmt::format("the line is not a JSON object (a log line, perhaps): {}",  //
                            excerpt(text)));
  }
  if (text.size() == 1) {
    throw Error(LineFlaw::pretty_printed,
                "the file holds pretty-printed JSON, but each message must be on one line");
  }
  const json::Verdict verdict = json::check(line);
  if (verdict.flaw && line.substr(0, verdict.flaw->offset).ends_with("}\r")) {
    throw Error(LineFlaw::carriage_returns,
                "lines end in carriage returns alone, but must end in line feeds");
  }
  if (verdict.flaw) {
    throw Error(LineFlaw::invalid_json, fmt::format("not valid JSON at byte {}: {}",
                                                    verdict.flaw->offset + 1, verdict.flaw->cause));
  }
  return verdict.has_non_finite_number;
}

Error record_before_schema(const Envelope& envelope) {
  return {LineFlaw::record_before_schema,
          fmt::format("a RECORD of '{}' comes before any SCHEMA of it", excerpt(envelope.stream))};
}

Envelope LenientParser::parse(std::string_view line) {
  Envelope envelope{.has_non_finite_number = check_is_object(line)};
  const Members members(line);
  if (!members.type.starts_with('"')) {
    throw Error(
        LineFlaw::no_type,
        R"(the line is JSON but not a Singer message: it has no "type" string (a config file, perhaps))");
  }
  envelope.type_name = json::unquote(members.type, type_);
  envelope.type = type_named(envelope.type_name);
  envelope.type_is_upper_case = envelope.type_name == to_upper(envelope.type_name);
  envelope.state_value = members.value;
  if (envelope.type == MessageType::state || envelope.type == MessageType::batch ||
      envelope.type == MessageType::unknown) {
    return envelope;
  }

  const auto require = [&](bool present, std::string_view what) {
    if (present) return;
    throw Error(LineFlaw::missing_member,
                fmt::format("the {} message has no {}", to_upper(envelope.type_name), what));
  };
  require(members.stream.starts_with('"'), R"("stream" string)");
  envelope.stream = json::unquote(members.stream, stream_);
  if (envelope.type == MessageType::schema) {
    require(members.schema.starts_with('{'), R"("schema" object)");
    return envelope;
  }

  if (members.version != "null") envelope.table_version = members.version;
  envelope.has_time_member = !members.time.empty();
  envelope.time_extracted = time_text("time_extracted", members.time, time_);
  if (envelope.type == MessageType::activate_version) {
    require(!envelope.table_version.empty(), R"("version")");
    return envelope;
  }

  require(members.record.starts_with('{'), R"("record" object)");
  if (!envelope.time_extracted) {
    envelope.extracted_at = time_text(
        "_sdc_extracted_at", json::find_member(members.record, "_sdc_extracted_at"), time_);
  }
  return envelope;
}

}  // namespace singerlake
