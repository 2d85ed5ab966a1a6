#include "singerlake/columns/exact_columns.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/schema/constraints.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

ColumnType decimal_type_of(const Json& schema) {
  const auto digits = declared_digits_of(schema);
  if (!digits) return {ValueType::numeric};
  const std::int64_t scale = std::max<std::int64_t>(digits->fraction, 0);
  // With no bounds, we allow for the 19 digits of a bigint.
  const std::int64_t needed = std::max<std::int64_t>(digits->whole.value_or(19), 0) + scale;
  if (needed > digits_of_decimal128) return {ValueType::numeric};
  // Bounds do not set the precision, or each change of a bound would change the column.
  const bool has_precision = schema["precision"].as_integer() > 0 && needed > 0;
  return {ValueType::numeric, false, has_precision ? needed : digits_of_decimal128, scale};
}

ColumnType integer_type_of(const Json& schema) {
  const auto passes = [&](const char* keyword, std::string_view least, std::string_view most) {
    const Json& bound = schema[keyword];
    return bound.is_number() && (std::is_lt(json::compare_numbers(bound.text(), least)) ||
                                 std::is_gt(json::compare_numbers(bound.text(), most)));
  };
  if (passes("minimum", "-1e38", "1e38") || passes("exclusiveMinimum", "-1e38", "1e38") ||
      passes("maximum", "-1e38", "1e38") || passes("exclusiveMaximum", "-1e38", "1e38"))
    return {ValueType::numeric};
  constexpr std::string_view least = "-9223372036854775808";
  constexpr std::string_view most = "9223372036854775807";
  if (passes("minimum", least, most) || passes("exclusiveMinimum", "-9223372036854775809", most) ||
      passes("maximum", least, most) || passes("exclusiveMaximum", least, "9223372036854775808"))
    return {ValueType::numeric, false, digits_of_decimal128};
  return {ValueType::bigint};
}

ColumnType string_type_of(const Json& schema) {
  const std::string& format = schema["format"].text();
  if (format == "date-time") return {ValueType::timestamp};
  if (format == "date") return {ValueType::date};
  if (format == "time") return {ValueType::time};
  if (!is_one_of(format, {"x-singer.decimal", "singer.decimal"})) return {ValueType::text};
  const ColumnType decimal = decimal_type_of(schema);
  return decimal.precision > 0 ? decimal : ColumnType{ValueType::text};
}

}  // namespace

ColumnType exact_type_of(const Json& property) {
  const Json schema = flatten_schema(property);
  const TypeSet types(schema);
  if (types.is_any() || types.is_only_null()) return {};
  if (types.admits("object") || types.admits("array")) return {ValueType::json};
  const bool has_numbers = types.admits("number") || types.admits("integer");
  if (types.admits("boolean"))
    return {has_numbers || types.admits("string") ? ValueType::text : ValueType::boolean};
  if (types.admits("string"))
    return has_numbers ? ColumnType{ValueType::text} : string_type_of(schema);
  if (types.admits("number")) return decimal_type_of(schema);
  return types.admits("integer") ? integer_type_of(schema) : ColumnType();
}

std::optional<CellType> parse_column_type(std::string_view name) {
  const std::string text = to_lower(trimmed(name));
  if (text == "text") return CellType{{ValueType::untyped}};
  if (text == "int64") return CellType{{ValueType::bigint}};
  if (text == "double") return CellType{{ValueType::double_precision}, 0, 1, true};
  CellType decimal{{ValueType::numeric}};
  const bool is_decimal = RE2::FullMatch(text, R"(decimal *\( *(\d+) *, *(\d+) *\))",
                                         &decimal.precision, &decimal.scale) &&
                          decimal.precision >= std::max<std::int64_t>(decimal.scale, 1) &&
                          decimal.precision <= digits_of_decimal128;
  return is_decimal ? std::optional(decimal) : std::nullopt;
}

std::string exact_name_of(const ColumnType& type) {
  if (type.type == ValueType::bigint) return "int64";
  if (type.type == ValueType::double_precision) return "double";
  if (type.type == ValueType::json) return "JSON";
  if (type.type != ValueType::numeric) return to_string(type);
  return type.precision == 0 ? "number" : fmt::format("decimal({},{})", type.precision, type.scale);
}

std::vector<Column> exact_columns_for(const Json& schema, const ColumnChoices& choices) {
  std::vector<Column> columns;
  const auto add = [&](const std::string& name, ColumnType declared, ColumnSource source) {
    columns.push_back({name, declared, std::nullopt, source, {declared}});
  };
  const Json flat = flatten_schema(inline_references(schema));
  for (const auto& [name, property] : flat["properties"].members()) {
    if (is_one_of(name, {"_sdc_extracted_at", "_sdc_table_version"})) continue;
    add(name, exact_type_of(property), ColumnSource::record);
    CellType& stored = columns.back().stored;
    if (const auto chosen = choices.types.find(name); chosen != choices.types.end()) {
      stored = chosen->second;
    } else if (choices.has_doubles && stored.type == ValueType::numeric && stored.precision == 0) {
      stored.type = ValueType::double_precision;
    }
  }
  add("_sdc_extracted_at", {ValueType::timestamp}, ColumnSource::time_extracted);
  add("_sdc_table_version", {ValueType::bigint}, ColumnSource::table_version);
  return columns;
}

}  // namespace singerlake
