#include "singerlake/columns/column.hpp"

#include <algorithm>
#include <array>

namespace singerlake {
namespace {

struct MetadataColumn {
  std::string_view name;
  ValueType type;
  ColumnSource source;
};

constexpr std::array<MetadataColumn, 7> metadata_columns{{
    {"_sdc_extracted_at", ValueType::timestamp, ColumnSource::time_extracted},
    {"_sdc_received_at", ValueType::timestamp, ColumnSource::clock},
    {"_sdc_batched_at", ValueType::timestamp, ColumnSource::clock},
    {"_sdc_deleted_at", ValueType::timestamp, ColumnSource::record},
    {"_sdc_sequence", ValueType::bigint, ColumnSource::clock_milliseconds},
    {"_sdc_table_version", ValueType::bigint, ColumnSource::table_version},
    {"_sdc_sync_started_at", ValueType::bigint, ColumnSource::start_milliseconds},
}};

}  // namespace

std::vector<Column> columns_for(const Json& schema, const ColumnOptions& options) {
  std::vector<Column> columns;
  for (const auto& [name, property] : schema["properties"].members()) {
    if (!options.adds_metadata && is_metadata_column(name)) continue;
    const ColumnType type = column_type_of(property, options.decodes_base16);
    columns.push_back({name, type, parsed_time_type_of(property), ColumnSource::record, {type}});
  }
  if (!options.adds_metadata) return columns;

  // One that the schema declares too keeps its place, but not its type.
  for (const auto& [name, type, source] : metadata_columns) {
    const auto declared = std::ranges::find(columns, name, &Column::name);
    (declared != columns.end() ? *declared : columns.emplace_back()) = {
        std::string(name), {type}, std::nullopt, source, {{type}}};
  }
  return columns;
}

bool is_metadata_column(std::string_view name) {
  return std::ranges::count(metadata_columns, name, &MetadataColumn::name) > 0;
}

Json schema_for_validation(Json schema) {
  Json* properties = schema.find("properties");
  if (properties == nullptr || !properties->is_object()) return schema;
  for (const MetadataColumn& column : metadata_columns)
    properties->set(column.name, Json::object());
  if (Json* required = schema.find("required"))
    std::erase_if(required->items(),
                  [](const Json& name) { return is_metadata_column(name.text()); });
  return schema;
}

}  // namespace singerlake
