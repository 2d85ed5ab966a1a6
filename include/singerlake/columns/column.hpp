#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/columns/column_type.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// How the values of a column are stored.
struct CellType : ColumnType {
  std::int64_t max_length = 0;  // Of text, in characters. 0 means any.
  std::int64_t time_unit = 1;   // The smallest step of a time, in microseconds.
  bool may_round = false;  // Whether a float takes the nearest value to one that it cannot hold.

  friend bool operator==(const CellType&, const CellType&) = default;
};

// Where a column's values come from. All but the first are the _sdc_* columns that a target fills.
enum class ColumnSource : std::uint8_t {
  record,
  time_extracted,
  table_version,
  clock,
  clock_milliseconds,
  start_milliseconds
};

// One top-level property of a schema, as a column.
struct Column {
  std::string name;
  ColumnType declared;                 // What the schema asks for.
  std::optional<ValueType> parsed_as;  // See parsed_time_type_of().
  ColumnSource source = ColumnSource::record;
  CellType stored;  // As declared, unless an existing table says otherwise.

  friend bool operator==(const Column&, const Column&) = default;
};

struct ColumnOptions {
  bool adds_metadata = true;
  bool decodes_base16 = false;
};

// Returns the columns that target-postgres 0.8.1 makes for a schema, in their order.
std::vector<Column> columns_for(const Json& schema, const ColumnOptions& options);

// Returns whether `name` is one of the seven _sdc_* columns that targets declare themselves.
bool is_metadata_column(std::string_view name);

// Returns the schema that a target validates records against. It lets the _sdc_* columns be.
Json schema_for_validation(Json schema);

}  // namespace singerlake
