#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace singerlake {

class RecordTemplate;

enum class MessageType : std::uint8_t { record, schema, activate_version, state, batch, unknown };

// The top-level fields of a Singer message, without its record or schema. Strings are decoded.
struct Envelope {
  MessageType type = MessageType::unknown;
  std::string_view type_name;  // As written.
  bool type_is_upper_case = true;
  std::string_view stream;
  bool has_time_member = false;  // Whether time_extracted is present, even as null.
  std::optional<std::string_view> time_extracted;
  // The record's _sdc_extracted_at, looked up only where time_extracted is missing.
  std::optional<std::string_view> extracted_at;
  std::string_view table_version;  // JSON text, or empty.
  std::string_view state_value;    // JSON text, or empty.
  bool has_non_finite_number = false;
  const RecordTemplate* fitted = nullptr;  // The template that the line fitted, if any.
};

}  // namespace singerlake
