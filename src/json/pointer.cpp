#include "singerlake/json/pointer.hpp"

#include "singerlake/base/text.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake::json {
namespace {

std::string_view find_item(std::string_view array, const std::string& wanted) {
  std::size_t index = 0;
  for (Parts parts(array); const auto part = parts.next(); ++index) {
    if (std::to_string(index) == wanted) return part->value;
  }
  return {};
}

}  // namespace

std::optional<std::vector<std::string>> parse_pointer(std::string_view pointer) {
  std::vector<std::string> steps;
  if (pointer.empty()) return steps;
  if (!pointer.starts_with('/')) return std::nullopt;
  for (const std::string_view written : split(pointer.substr(1), '/')) {
    std::string& step = steps.emplace_back(written);
    for (std::size_t at = 0; (at = step.find('~', at)) != std::string::npos; ++at) {
      const std::string escape = step.substr(at, 2);
      if (escape != "~0" && escape != "~1") return std::nullopt;
      step.replace(at, 2, 1, escape == "~1" ? '/' : '~');
    }
  }
  return steps;
}

std::string_view follow_steps(std::string_view value, std::span<const std::string> steps) {
  for (const std::string& step : steps) {
    if (!value.starts_with('{') && !value.starts_with('[')) return {};
    value = value.starts_with('{') ? find_member(value, step) : find_item(value, step);
  }
  return value;
}

bool is_index(std::string_view step) {
  return is_all_digits(step) && (step == "0" || !step.starts_with('0'));
}

}  // namespace singerlake::json
