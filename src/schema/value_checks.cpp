#include "singerlake/schema/value_checks.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// Returns the number that a bound applies to, or nullopt for a value of another type.
using Measure = std::optional<std::string> (*)(std::string_view value);

std::optional<std::string> number_of(std::string_view value) {
  return json::is_number(value) ? std::optional(std::string(value)) : std::nullopt;
}

std::optional<std::string> length_of(std::string_view value) {
  if (!value.starts_with('"')) return std::nullopt;
  const auto starts_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80;
  };
  std::string scratch;
  return std::to_string(std::ranges::count_if(json::unquote(value, scratch), starts_character));
}

template <char Opener>
std::optional<std::string> count_of(std::string_view value) {
  if (!value.starts_with(Opener)) return std::nullopt;
  std::size_t count = 0;
  for (json::Parts parts(value); parts.next();) ++count;
  return std::to_string(count);
}

ValueCheck bound_check(const std::string& keyword, const Json& schema) {
  const bool is_lower = to_lower(keyword).find("min") != std::string::npos;
  Measure measure = number_of;
  if (keyword.ends_with("Length")) measure = length_of;
  if (keyword.ends_with("Items")) measure = count_of<'['>;
  if (keyword.ends_with("Properties")) measure = count_of<'{'>;
  // In draft 4, exclusiveMinimum is a flag on minimum.
  const bool is_exclusive = keyword.starts_with("exclusive") ||
                            (keyword.ends_with("imum") &&
                             schema[is_lower ? "exclusiveMinimum" : "exclusiveMaximum"].is_true());
  return [=, bound = schema[keyword].text()](std::string_view value) {
    const auto number = measure(value);
    if (!number) return true;
    const auto order = json::compare_numbers(*number, bound);
    return !(is_lower ? std::is_lt(order) : std::is_gt(order)) &&
           !(is_exclusive && std::is_eq(order));
  };
}

ValueCheck type_check(const Json& schema, Dialect dialect) {
  const Json& written = schema["type"];
  const std::vector<std::string> names =
      written.is_string() ? std::vector{written.text()}
                          : written.as_strings().value_or(std::vector<std::string>());
  if (names.empty() || !std::ranges::all_of(names, is_type_name)) return nullptr;

  // Every type except integer can be recognized by the value's first byte.
  const TypeSet types(schema);
  std::array<bool, 256> may_start{};
  for (const auto& [type, first_bytes] : {std::pair{"null", "n"},
                                          {"boolean", "tf"},
                                          {"string", "\""},
                                          {"array", "["},
                                          {"object", "{"},
                                          {"number", "-0123456789NI"}}) {
    for (const char byte : std::string_view(first_bytes)) may_start[byte] = types.admits(type);
  }
  return [may_start, dialect, admits_integers = types.admits("integer")](std::string_view value) {
    if (may_start[static_cast<unsigned char>(value.front())]) return true;
    return admits_integers && json::is_number(value) &&
           (dialect == Dialect::python ? json::is_plain_integer(value)
                                       : json::is_whole_number(value));
  };
}

std::string by_value(std::string_view value) {
  const bool is_plain_string = value.starts_with('"') && value.find('\\') == std::string_view::npos;
  return is_plain_string ? std::string(value)
                         : to_string(Json::from_checked(value), JsonStyle::by_value);
}

ValueCheck list_check(const std::vector<Json>& listed) {
  std::set<std::string> values;
  for (const Json& value : listed) values.insert(to_string(value, JsonStyle::by_value));
  return [values = std::move(values)](std::string_view value) {
    return values.contains(by_value(value));
  };
}

bool has_unique_items(std::string_view value) {
  if (!value.starts_with('[')) return true;
  std::set<std::string> seen;
  for (json::Parts parts(value); const auto part = parts.next();) {
    if (!seen.insert(by_value(part->value)).second) return false;
  }
  return true;
}

ValueCheck pattern_check(const Json& text, Dialect dialect) {
  auto pattern = text.is_string() ? Pattern::compile(text.text(), dialect) : std::nullopt;
  if (!pattern) return nullptr;
  return [compiled = std::move(*pattern)](std::string_view value) {
    std::string scratch;
    return !value.starts_with('"') || compiled.is_found_in(json::unquote(value, scratch));
  };
}

ValueCheck multiple_check(const std::string& unit, Dialect dialect) {
  if (!json::is_multiple_of("0", unit).has_value()) return nullptr;
  const std::string too_large = json::times_power_of_ten(unit, python_decimal_digits);
  return [=](std::string_view value) {
    if (!json::is_number(value)) return true;
    const bool uses_decimals = dialect == Dialect::python &&
                               !(json::is_plain_integer(value) && json::is_plain_integer(unit));
    if (uses_decimals && std::is_gteq(json::compare_numbers(
                             value.substr(value.starts_with('-') ? 1 : 0), too_large)))
      return false;
    return json::is_multiple_of(value, unit).value_or(true);
  };
}

}  // namespace

bool is_value_keyword(std::string_view keyword) {
  return is_one_of(
      keyword, {"type", "enum", "const", "minimum", "maximum", "exclusiveMinimum",
                "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern", "minItems",
                "maxItems", "uniqueItems", "minProperties", "maxProperties"});
}

ValueCheck value_check(const std::string& keyword, const Json& schema, Dialect dialect) {
  const Json& given = schema[keyword];
  if (keyword == "type") return type_check(schema, dialect);
  if (keyword == "const") return list_check({given});
  if (keyword == "enum") return given.is_array() ? list_check(given.items()) : nullptr;
  if (keyword == "pattern") return pattern_check(given, dialect);
  if (keyword == "uniqueItems" && given.is_true()) return has_unique_items;
  if (given.is_boolean()) return [](std::string_view /*value*/) { return true; };
  if (!given.is_number() || keyword == "uniqueItems") return nullptr;
  if (keyword == "multipleOf") return multiple_check(given.text(), dialect);
  const bool is_count = keyword.ends_with("Items") || keyword.ends_with("Properties");
  return is_count && given.as_integer() < 0 ? nullptr : bound_check(keyword, schema);
}

}  // namespace singerlake
