#include "singerlake/cli/settings.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/time/duration.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

bool accepts(const Setting& setting, const Json& value) {
  const std::string& text = value.text();
  switch (setting.type) {
    case SettingType::text:
    case SettingType::path:
      return value.is_string() && (!text.empty() || setting.may_be_empty) &&
             text.find('\0') == std::string::npos;
    case SettingType::names:
      return value.as_strings().has_value();
    case SettingType::time:
      return value.is_string() && parse_time(text, TimeZone());
    case SettingType::zone:
      return value.is_string() && TimeZone::find(text);
    case SettingType::choice:
      return value.is_string() &&
             std::ranges::find(setting.choices, to_lower(text)) != setting.choices.end();
    case SettingType::boolean:
      return value.is_boolean();
    case SettingType::count:
      return value.as_integer() >= setting.least;
    case SettingType::duration:
      return parse_duration(text).has_value();
    case SettingType::object:
      return value.is_object();
    case SettingType::size:
      return parse_size(text) >= static_cast<std::uint64_t>(setting.least);
  }
  return false;
}

struct TypeWords {
  SettingType type;
  std::string_view placeholder;
  std::string_view expectation;
};

const TypeWords& words_for(SettingType type) {
  using enum SettingType;
  static constexpr std::array<TypeWords, 11> all{{
      {text, "TEXT", "a string that is not empty"},
      {path, "PATH", "a path"},
      {names, "NAME", R"(a list of names, such as ["orders", "user*"])"},
      {time, "TIME", "a date or time, such as 2024-03-01 or 2024-03-01T10:00:00Z"},
      {zone, "ZONE", "an IANA time zone that this system's tzdata knows, such as Europe/Berlin"},
      {choice, "", "one of "},
      {boolean, "[true|false]", "true or false"},
      {count, "N", "a whole number"},
      {duration, "SECONDS", "a number of seconds, or a duration such as 90s, 15m, 6h or 30d"},
      {object, "JSON", "a JSON object"},
      {size, "SIZE", "a number of bytes above 0, or a size such as 64MiB or 1GB"},
  }};
  return *std::ranges::find(all, type, &TypeWords::type);
}

void refuse_repeated_names(std::string_view value, int depth, const std::string& setting) {
  if (depth == 0 || !value.starts_with('{')) return;
  std::set<std::string> names;
  std::string scratch;
  for (json::Parts parts(value); const auto part = parts.next();) {
    const auto [name, is_new] = names.emplace(json::unquote(part->quoted_key, scratch));
    if (!is_new) throw given_twice(fmt::format("'{}' in {}", excerpt(*name), setting));
    refuse_repeated_names(part->value, depth - 1, setting);
  }
}

}  // namespace

Error given_twice(std::string_view what) {
  return Error(ErrorKind::usage,
               fmt::format("{} is given more than once, and only the last would count", what))
      .with_remedy("Put all streams and properties in one JSON object, and name each once");
}

std::string Setting::flag() const {
  std::string result = "--" + name;
  std::ranges::replace(result, '_', '-');
  if (type == SettingType::names) result.pop_back();
  return result;
}

std::string Setting::placeholder() const {
  return fmt::format("{}{}", words_for(type).placeholder, fmt::join(choices, "|"));
}

Json Setting::from_text(std::string_view text) const {
  if (type == SettingType::boolean) {
    if (is_one_of(to_lower(text), {"true", "yes", "on", "1"})) return Json::boolean(true);
    if (is_one_of(to_lower(text), {"false", "no", "off", "0"})) return Json::boolean(false);
  }
  const bool is_json = type == SettingType::count || type == SettingType::duration ||
                       type == SettingType::names || type == SettingType::object;
  if (!is_json || json::check(text).flaw) return Json::string(text);
  check_for_repeats(text);
  return Json::from_checked(text);
}

Json Setting::normalize(const Json& value) const {
  if (type == SettingType::boolean && !is_one_of(to_lower(value.text()), {"true", "false"}))
    return value;
  Json result = value.is_string() ? from_text(value.text()) : value;
  if (type == SettingType::size && result.is_string() && !json::check(result.text()).flaw)
    result = Json::from_checked(result.text());
  if (result.is_null()) return value;
  const auto whole = result.as_integer();
  return whole ? Json::integer(*whole) : result;
}

void Setting::check(const Json& value) const {
  if (accepts(*this, value)) return;
  std::string expected = fmt::format("{}{}", words_for(type).expectation, fmt::join(choices, ", "));
  if (type == SettingType::count) expected += fmt::format(", {} or more", least);
  throw Error(ErrorKind::usage,
              fmt::format("{} must be {}{}", name, expected,
                          is_secret ? "" : ", but is " + excerpt(to_string(value))));
}

void Setting::check_for_repeats(std::string_view text) const {
  if (!may_be_replaced) refuse_repeated_names(json::skip_space(text), 2, name);
}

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
      if (!known->may_be_replaced && !values_[name].members().empty() && values_[name] != value)
        throw given_twice(name);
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
  return parse_duration(text(name)).value_or(std::chrono::seconds(0));
}

const Setting& Settings::setting(std::string_view name) const {
  const auto known = std::ranges::find(table_, name, &Setting::name);
  ASSERT(known != table_.end());
  return *known;
}

Json Settings::value(std::string_view name) const {
  const Setting& row = setting(name);
  if (!values_[name].is_null() || row.default_text.empty()) return values_[name];
  return row.from_text(row.default_text);
}

}  // namespace singerlake
