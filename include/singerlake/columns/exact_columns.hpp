// The columns of typed output. Those of column.hpp follow target-postgres, with all its quirks.
// These follow the schema alone. A value that does not fit is refused, and is rounded only where
// the user has chosen a double.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/columns/column.hpp"

namespace singerlake {

constexpr std::int64_t digits_of_decimal128 = 38;

// Returns boolean, bigint, numeric, timestamp, date, time, text, json or untyped. A numeric with no
// precision is a number that no decimal128 is sure to hold. `property` must have no $ref.
ColumnType exact_type_of(const Json& property);

// Reads a type of the column_types setting: text, double, int64 or decimal(p,s).
std::optional<CellType> parse_column_type(std::string_view name);
// Names a type of exact_columns_for(), in the words of column_types where that has one.
std::string exact_name_of(const ColumnType& type);

// What the user has said about the columns of one stream.
struct ColumnChoices {
  std::map<std::string, CellType> types;  // By property.
  bool has_doubles = false;               // Whether a number with no declared scale is a double.
};

// Returns a column for each top-level property, and then _sdc_extracted_at and _sdc_table_version.
std::vector<Column> exact_columns_for(const Json& schema, const ColumnChoices& choices);

}  // namespace singerlake
