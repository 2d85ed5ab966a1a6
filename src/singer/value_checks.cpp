#include "singerlake/singer/value_checks.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include <re2/re2.h>

#include "singerlake/base/text.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

ValueCheck bound_check(bool is_lower, bool is_exclusive, std::string bound,
                       std::function<std::optional<std::string>(const Json&)> measure) {
  return [=, bound = std::move(bound), measure = std::move(measure)](const Json& value) {
    const auto number = measure(value);
    if (!number) return true;
    const auto order = json::compare_numbers(*number, bound);
    return !(is_lower ? std::is_lt(order) : std::is_gt(order)) &&
           !(is_exclusive && std::is_eq(order));
  };
}

std::optional<std::string> number_of(const Json& value) {
  return value.is_number() ? std::optional(value.text()) : std::nullopt;
}

std::optional<std::string> length_of(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  const auto starts_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80;
  };
  return std::to_string(std::ranges::count_if(value.text(), starts_character));
}

bool has_unique_items(const Json& value) {
  std::set<std::string> seen;
  return std::ranges::all_of(value.items(), [&](const Json& item) {
    return seen.insert(to_string(item, JsonStyle::by_value)).second;
  });
}

// JavaScript's \u00e9 is RE2's \x{00e9}.
std::string in_re2_syntax(std::string_view pattern) {
  std::string result;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern.substr(i).starts_with("\\u") && i + 6 <= pattern.size()) {
      result.append("\\x{").append(pattern.substr(i + 2, 4)).append("}");
      i += 5;
      continue;
    }
    result += pattern[i];
    if (pattern[i] == '\\' && i + 1 < pattern.size()) result += pattern[++i];
  }
  return result;
}

}  // namespace

bool is_value_keyword(std::string_view keyword) {
  return is_one_of(keyword, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
                             "minLength", "maxLength", "multipleOf", "pattern", "uniqueItems"});
}

ValueCheck value_check(const std::string& keyword, const Json& schema) {
  const Json& given = schema[keyword];
  if (keyword == "pattern") {
    TextCheck matches = given.is_string() ? pattern_check(given.text()) : nullptr;
    if (!matches) return nullptr;
    return [matches](const Json& value) { return !value.is_string() || matches(value.text()); };
  }
  if (keyword == "uniqueItems" && given.is_true()) return has_unique_items;
  // In draft 4, exclusiveMinimum is a flag on minimum.
  if (given.is_boolean()) return [](const Json& /*value*/) { return true; };
  if (!given.is_number() || keyword == "uniqueItems") return nullptr;
  if (keyword == "multipleOf") {
    if (!json::is_multiple_of("0", given.text()).has_value()) return nullptr;
    return [unit = given.text()](const Json& value) {
      return !value.is_number() || json::is_multiple_of(value.text(), unit).value_or(true);
    };
  }

  const bool is_lower = to_lower(keyword).find("min") != std::string::npos;
  if (keyword.ends_with("Length")) return bound_check(is_lower, false, given.text(), length_of);
  const bool is_exclusive = keyword.starts_with("exclusive") ||
                            schema[is_lower ? "exclusiveMinimum" : "exclusiveMaximum"].is_true();
  return bound_check(is_lower, is_exclusive, given.text(), number_of);
}

TextCheck pattern_check(std::string_view pattern) {
  auto compiled = std::make_shared<const RE2>(in_re2_syntax(pattern), RE2::Quiet);
  if (!compiled->ok()) return nullptr;
  return [compiled](std::string_view text) {
    return RE2::PartialMatch({text.data(), text.size()}, *compiled);
  };
}

}  // namespace singerlake
