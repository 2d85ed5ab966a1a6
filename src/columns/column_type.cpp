#include "singerlake/columns/column_type.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

std::vector<std::string> types_other_than_null(const Json& type) {
  std::vector<std::string> names = type.as_strings().value_or(std::vector<std::string>());
  if (type.is_string()) names.push_back(type.text());
  std::erase(names, "null");
  return names;
}

std::optional<ValueType> time_type_of(const Json& schema) {
  const std::string& format = schema["format"].text();
  const TypeSet types(schema);
  if (types.is_any() || !types.admits("string") || !is_time_format(format)) return std::nullopt;
  if (format == "date-time") return ValueType::timestamp;
  return format == "date" ? ValueType::date : ValueType::time;
}

// Targets pick a column's type by the first branch that is more than null.
bool makes_time_column(const Json& property) {
  for (const char* keyword : {"anyOf", "oneOf"}) {
    for (const Json& branch : property[keyword].items()) {
      if (!property.contains("format") && !TypeSet(branch).is_only_null())
        return makes_time_column(branch);
    }
  }
  return is_one_of(flatten_schema(property)["format"].text(), {"date-time", "time"});
}

ColumnType string_column(const Json& schema, bool decodes_base16) {
  const std::string& format = schema["format"].text();
  if (const auto time = time_type_of(schema)) return {*time};
  if (format == "uuid") return {ValueType::uuid};
  if (format != "x-singer.decimal") {
    const bool is_hex = decodes_base16 && schema["contentEncoding"].text() == "base16" &&
                        !is_one_of(format, {"email", "uri", "hostname", "ipv4", "ipv6"});
    return {is_hex ? ValueType::bytes : ValueType::text};
  }
  const std::int64_t precision = schema["precision"].as_integer().value_or(0);
  return {ValueType::numeric, false, precision,
          precision == 0 ? 0 : schema["scale"].as_integer().value_or(0)};
}

ColumnType integer_column(const Json& schema) {
  const auto is_within = [&](const std::string& limit) {
    return schema["minimum"].is_number() && schema["maximum"].is_number() &&
           std::is_gteq(json::compare_numbers(schema["minimum"].text(), '-' + limit)) &&
           std::is_lt(json::compare_numbers(schema["maximum"].text(), limit));
  };
  if (is_within("32768")) return {ValueType::smallint};
  return {is_within("2147483648") ? ValueType::integer : ValueType::bigint};
}

// Of a list of types only the names count, and the first of these that it has decides.
ColumnType column_for_names(const std::vector<std::string>& names) {
  constexpr std::array<std::pair<std::string_view, ValueType>, 6> ranking{
      {{"object", ValueType::json},
       {"array", ValueType::json},
       {"string", ValueType::text},
       {"number", ValueType::numeric},
       {"integer", ValueType::bigint},
       {"boolean", ValueType::boolean}}};
  for (const auto& [name, type] : ranking) {
    if (std::ranges::count(names, name) > 0) return {type};
  }
  return {};
}

ColumnType array_column(const Json& items) {
  if (items.is_null() || items.is_boolean()) return {ValueType::json};
  if (items.is_array() || (items.is_object() && !items.contains("type")))
    return {ValueType::json, true};
  return {column_for_names(types_other_than_null(items.is_string() ? items : items["type"])).type,
          true};
}

// Untyped if the schema's own keywords name no type.
ColumnType own_column_type(const Json& schema, bool decodes_base16) {
  const std::string& declared = schema["x-sql-datatype"].text();
  if (declared == "smallint") return {ValueType::smallint};
  if (declared == "integer") return {ValueType::integer};
  if (declared == "bigint") return {ValueType::bigint};
  if (declared == "pgvector") return {ValueType::integer, true};

  const std::vector<std::string> names = types_other_than_null(schema["type"]);
  if (names.size() != 1) return column_for_names(names);
  if (names.front() == "string") return string_column(schema, decodes_base16);
  if (names.front() == "integer") return integer_column(schema);
  return names.front() == "array" ? array_column(schema["items"]) : column_for_names(names);
}

}  // namespace

bool ColumnType::holds(const ColumnType& other) const {
  if (is_array != other.is_array) return false;
  if (is_text(type)) return other.type != ValueType::json;
  if (is_integer()) return other.is_integer() && other.type <= type;
  if (type == ValueType::timestamp && other.type == ValueType::date) return true;
  if (type != ValueType::numeric) return type == other.type;
  if (precision == 0) return other.is_integer() || other.type == type;
  return other.type == type && other.precision > 0 && other.scale <= scale &&
         other.precision - other.scale <= precision - scale;
}

ColumnType column_type_of(const Json& property, bool decodes_base16) {
  ColumnType column = own_column_type(property, decodes_base16);
  for (const Json& branch : property["anyOf"].items()) {
    if (column == ColumnType()) column = own_column_type(branch, decodes_base16);
  }
  return column;
}

std::optional<ValueType> parsed_time_type_of(const Json& property) {
  std::optional<ValueType> type = time_type_of(property);
  for (const Json& branch : property["anyOf"].items()) {
    if (!type) type = time_type_of(branch);
  }
  return type;
}

std::string to_string(const ColumnType& column) {
  constexpr std::array names{"text",    "text",        "boolean", "smallint",
                             "integer", "bigint",      "numeric", "timestamp",
                             "date",    "time",        "uuid",    "jsonb",
                             "bytea",   "timestamptz", "real",    "double precision"};
  return fmt::format(
      "{}{}{}", names.at(static_cast<std::size_t>(column.type)),
      column.precision == 0 ? "" : fmt::format("({},{})", column.precision, column.scale),
      column.is_array ? "[]" : "");
}

std::vector<std::string> date_time_properties(const Json& schema) {
  return properties_where(schema, makes_time_column);
}

}  // namespace singerlake
