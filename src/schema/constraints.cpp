#include "singerlake/schema/constraints.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"
#include "singerlake/schema/value_checks.hpp"

namespace singerlake {
namespace {

using Keywords = std::initializer_list<std::string_view>;

bool is_lower_bound(std::string_view keyword) {
  return is_one_of(keyword,
                   {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"});
}

bool is_upper_bound(std::string_view keyword) {
  return is_one_of(keyword,
                   {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"});
}

// The meaning of some keywords depends on other keywords, as "then" depends on "if". Such a keyword
// can be kept only if those others are the same in both schemas.
bool neighbours_agree(std::string_view keyword, const Json& a, const Json& b) {
  const auto agree_on = [&](Keywords keywords) {
    return std::ranges::all_of(keywords, [&](auto other) { return a[other] == b[other]; });
  };
  if (is_one_of(keyword, {"if", "then", "else"})) return agree_on({"if", "then", "else"});
  if (is_one_of(keyword, {"contains", "minContains", "maxContains"})) {
    return agree_on({"contains", "minContains"});
  }
  if (is_one_of(keyword, {"precision", "scale"})) return agree_on({"precision", "scale"});
  if (keyword == "exclusiveMinimum" && a[keyword].is_boolean()) return agree_on({"minimum"});
  if (keyword == "exclusiveMaximum" && a[keyword].is_boolean()) return agree_on({"maximum"});
  return !keyword.starts_with("unevaluated");
}

std::optional<Json> widen(std::string_view keyword, const Json& a, const Json& b) {
  const Json& left = a[keyword];
  const Json& right = b[keyword];
  if (!b.contains(keyword) || !neighbours_agree(keyword, a, b)) return std::nullopt;
  if (left == right) return left;
  if (!left.is_number() || !right.is_number()) return std::nullopt;

  const auto order = json::compare_numbers(left.text(), right.text());
  if (order == std::partial_ordering::unordered) return std::nullopt;
  if (std::is_eq(order)) return left;
  if (keyword == "multipleOf") {
    const Json& finer = std::is_lt(order) ? left : right;
    const Json& coarser = std::is_lt(order) ? right : left;
    return json::is_multiple_of(coarser.text(), finer.text()) == true ? std::optional(finer)
                                                                      : std::nullopt;
  }
  if (is_lower_bound(keyword)) return std::is_lt(order) ? left : right;
  if (is_upper_bound(keyword)) return std::is_gt(order) ? left : right;
  return std::nullopt;
}

// Returns every value that the schema accepts, or nullopt if the schema does not list them.
std::optional<std::vector<Json>> listed_values(const Json& schema) {
  if (const Json* only = schema.find("const")) return std::vector{*only};
  if (schema["enum"].is_array()) return schema["enum"].items();
  if (TypeSet(schema).is_only_null()) return std::vector{Json()};
  return std::nullopt;
}

void merge_listed_values(const Json& a, const Json& b, Json& merged) {
  auto values = listed_values(a);
  const auto more = listed_values(b);
  if (!values || !more || (TypeSet(a).is_only_null() && TypeSet(b).is_only_null())) return;
  // Scalars, which nearly all values are, differ in their text.
  std::unordered_multimap<std::string_view, const Json*> missing;
  const auto find = [&](const Json& value) {
    const auto [begin, end] = missing.equal_range(value.text());
    const auto found =
        std::find_if(begin, end, [&](const auto& each) { return *each.second == value; });
    return found == end ? missing.end() : found;
  };
  for (const Json& value : *more) {
    if (find(value) == missing.end()) missing.emplace(value.text(), &value);
  }
  const auto take = [&](const Json& value) {
    const auto found = find(value);
    if (found == missing.end()) return false;
    missing.erase(found);
    return true;
  };
  std::ranges::for_each(*values, take);
  std::ranges::copy_if(*more, std::back_inserter(*values), take);
  merged.set("enum", Json::array(std::move(*values)));
}

struct Digits {
  std::int64_t whole = 0;
  std::int64_t fraction = 0;
};

// As in SQL, a precision alone means whole numbers.
std::optional<Digits> digits_of(const Json& schema) {
  constexpr std::int64_t most = 1'000'000;
  const std::int64_t precision = schema["precision"].as_integer().value_or(0);
  const std::int64_t scale = schema["scale"].as_integer().value_or(0);
  if (precision <= 0 || precision > most || scale < -most || scale > most) return std::nullopt;
  return Digits{precision - scale, scale};
}

// Precision and scale are widened together. If one were left out, a target would round every value.
void merge_digits(const Json& a, const Json& b, Json& merged) {
  const auto left = digits_of(a);
  const auto right = digits_of(b);
  if (!left || !right || merged.contains("precision")) return;
  const std::int64_t scale = std::max(left->fraction, right->fraction);
  const std::int64_t precision = std::max(left->whole, right->whole) + scale;
  if (precision > greatest_precision) return;
  merged.set("precision", Json::integer(precision));
  merged.set("scale", Json::integer(scale));
}

// Taps declare a decimal's scale of 2 as "multipleOf": 0.01.
std::int64_t scale_by_multiple(const Json& schema) {
  const Json& unit = schema["multipleOf"];
  return unit.is_number() && is_digit(unit.text().back()) ? json::fraction_digits_of(unit.text())
                                                          : 0;
}

// Returns the digits before the point that the bounds of a number allow, if it has both bounds.
std::optional<std::int64_t> whole_digits_within_bounds(const Json& schema) {
  std::int64_t most = 0;
  for (const auto& [plain, exclusive] :
       {std::pair{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}}) {
    const Json& bound = schema[schema[exclusive].is_number() ? exclusive : plain];
    if (!bound.is_number() || !is_digit(bound.text().back())) return std::nullopt;
    // Taps write the bounds of numeric(4,2) as -100 and 100, though its values never reach them. So
    // a bound that is a power of ten needs one digit less.
    const std::int64_t digits = json::whole_digits_of(bound.text());
    const std::string_view size =
        std::string_view(bound.text()).substr(bound.text().starts_with('-') ? 1 : 0);
    const bool is_power_of_ten =
        std::is_eq(json::compare_numbers(size, fmt::format("1e{}", digits - 1)));
    most = std::max(most, is_power_of_ten ? digits - 1 : digits);
  }
  return most;
}

// Returns whether the keyword can refuse a null, whatever `type` says.
bool applies_to_null(std::string_view keyword) {
  return is_one_of(keyword, {"not", "if", "then", "else", "$ref"});
}

}  // namespace

std::string column_size_of(const Json& schema) {
  if (const auto digits = digits_of(schema)) {
    return fmt::format("precision {}, scale {}", digits->whole + digits->fraction,
                       digits->fraction);
  }
  if (const std::int64_t scale = scale_by_multiple(schema); scale > 0) {
    const auto whole = whole_digits_within_bounds(schema);
    return (whole ? fmt::format("precision {}, ", *whole + scale) : "") +
           fmt::format("scale {}", scale);
  }
  if (TypeSet(schema).describe() != "integer") return "";
  for (const int bits : {16, 32}) {
    const std::int64_t limit = std::int64_t{1} << (bits - 1);
    if (schema["minimum"].as_integer() >= -limit &&
        schema["maximum"].as_integer().value_or(limit) < limit)
      return fmt::format("{} bits", bits);
  }
  return "";
}

std::optional<DeclaredDigits> declared_digits_of(const Json& schema) {
  if (const auto digits = digits_of(schema)) return {{digits->whole, digits->fraction}};
  const Json& unit = schema["multipleOf"];
  if (!unit.is_number() || !is_digit(unit.text().back())) return std::nullopt;
  return {{whole_digits_within_bounds(schema), scale_by_multiple(schema)}};
}

bool has_too_fine_a_multiple(const Json& schema) {
  // With no bounds, we allow for the 19 digits of a bigint.
  const std::int64_t scale = scale_by_multiple(schema);
  return scale > 0 &&
         whole_digits_within_bounds(schema).value_or(19) + scale > python_decimal_digits;
}

bool is_structural(std::string_view keyword) {
  return is_one_of(keyword, {"type", "properties", "patternProperties", "additionalProperties",
                             "required", "items", "prefixItems", "additionalItems"});
}

Json merge_constraints(const Json& a, const Json& b) {
  ASSERT(a.is_object() && b.is_object());
  Json merged = Json::object();
  for (const auto& [own, other] : {std::pair{&a, &b}, std::pair{&b, &a}}) {
    const bool other_is_null = TypeSet(*other).is_only_null();
    for (const auto& [keyword, value] : own->members()) {
      if (is_structural(keyword) || keyword == "enum" || keyword == "const" ||
          merged.contains(keyword)) {
        continue;
      }
      if (is_annotation(keyword) || (other_is_null && !applies_to_null(keyword))) {
        merged.set(keyword, value);
      } else if (auto widened = widen(keyword, *own, *other)) {
        merged.set(keyword, std::move(*widened));
      }
    }
  }
  merge_listed_values(a, b, merged);
  merge_digits(a, b, merged);
  if (a["multipleOf"] != b["multipleOf"] && a.contains("multipleOf") && b.contains("multipleOf") &&
      has_too_fine_a_multiple(merged)) {
    merged.erase("multipleOf");
  }
  return merged;
}

}  // namespace singerlake
