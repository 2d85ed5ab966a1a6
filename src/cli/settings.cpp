#include "singerlake/cli/settings.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"

namespace singerlake {

void Settings::apply(const Json& values, const std::string& source) {
  for (const auto& [name, given] : values.members()) {
    const auto known = std::ranges::find(table_, name, &Setting::name);
    if (known == table_.end()) {
      std::vector<std::string> all;
      for (const Setting& other : table_) all.push_back(other.name);
      warnings_.push_back(fmt::format("{}: ignoring the unknown setting '{}'; the nearest is '{}'",
                                      source, excerpt(name), nearest_word(excerpt(name), all)));
      continue;
    }
    const Json value = known->normalize(given);
    try {
      if (!value.is_null()) known->check(value);
    } catch (const Error& error) {
      throw error.at({source});
    }
    values_.set(name, value);
  }
}

void Settings::check_required() const {
  for (const Setting& each : table_) {
    if (!each.required || has(each.name)) continue;
    throw Error(ErrorKind::usage, fmt::format("the setting {} is required", each.name))
        .with_remedy(fmt::format("Pass {} {}, or put it in a file given with --config; see --help",
                                 each.flag(), each.placeholder()));
  }
}

std::vector<std::string> Settings::names(std::string_view name) const {
  return value(name).as_strings().value_or(std::vector<std::string>());
}

std::optional<Instant> Settings::time(std::string_view name, const TimeZone& default_zone) const {
  const auto parsed = parse_time(text(name), default_zone);
  return parsed ? std::optional(parsed->instant) : std::nullopt;
}

TimeZone Settings::zone(std::string_view name) const {
  return TimeZone::find(text(name)).value_or(TimeZone());
}

std::uint64_t Settings::size(std::string_view name) const {
  return parse_size(text(name)).value_or(0);
}

std::chrono::duration<double> Settings::duration(std::string_view name) const {
  return std::chrono::duration<double>(std::strtod(text(name).c_str(), nullptr));
}

const Setting& Settings::setting(std::string_view name) const {
  const auto known = std::ranges::find(table_, name, &Setting::name);
  if (known == table_.end()) throw std::logic_error(fmt::format("no setting is named {}", name));
  return *known;
}

Json Settings::value(std::string_view name) const {
  const Setting& row = setting(name);
  if (!values_[name].is_null() || row.default_text.empty()) return values_[name];
  return row.from_text(row.default_text);
}

std::size_t Settings::choice_index(std::string_view name) const {
  const auto& choices = setting(name).choices;
  return std::ranges::find(choices, to_lower(text(name))) - choices.begin();
}

}  // namespace singerlake
