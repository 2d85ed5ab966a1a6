#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The order matters, because some code tests for a range, such as the integers or the times.
enum class ValueType : std::uint8_t {
  untyped,  // Text that also takes objects and arrays, as JSON.
  text,
  boolean,
  smallint,
  integer,
  bigint,
  numeric,
  timestamp,
  date,
  time,
  uuid,
  json,
  bytes,
  // No schema leads to these, but a table that someone else made may have them.
  zoned_timestamp,
  real,
  double_precision,
};

constexpr bool is_text(ValueType type) {
  return type == ValueType::untyped || type == ValueType::text;
}

constexpr bool is_number(ValueType type) {
  using enum ValueType;
  return type == smallint || type == integer || type == bigint || type == numeric || type == real ||
         type == double_precision;
}

// The column that target-postgres 0.8.1 makes for a top-level property.
struct ColumnType {
  ValueType type = ValueType::untyped;
  bool is_array = false;
  std::int64_t precision = 0;  // Of a numeric. 0 means any number of digits.
  std::int64_t scale = 0;

  bool is_integer() const { return type >= ValueType::smallint && type <= ValueType::bigint; }
  // Returns whether a column of this type stores the values of `other` without loss.
  bool holds(const ColumnType& other) const;

  friend bool operator==(const ColumnType&, const ColumnType&) = default;
};

// If `decodes_base16`, a string with that contentEncoding becomes bytes.
ColumnType column_type_of(const Json& property, bool decodes_base16 = false);

// Returns timestamp, date or time if the target parses each value of the property as one. It does
// so if any branch of an anyOf has such a format, even one that does not pick the column.
std::optional<ValueType> parsed_time_type_of(const Json& property);

// The type as PostgreSQL names it: "numeric(10,2)", "bigint[]".
std::string to_string(const ColumnType& column);

// Returns the top-level properties that targets store as a timestamp or a time of day.
std::vector<std::string> date_time_properties(const Json& schema);

}  // namespace singerlake
