#include "singerlake/cli/setting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

bool accepts(const Setting& setting, const Json& value) {
  const std::string& text = value.text();
  switch (setting.type) {
    case SettingType::text:
    case SettingType::path:
      return value.is_string() && !text.empty() && text.find('\0') == std::string::npos;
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
      return value.is_number() && is_digit(text.front());
    case SettingType::object:
      return value.is_object();
    case SettingType::size:
      return parse_size(text) >= static_cast<std::uint64_t>(setting.least);
  }
  return false;
}

std::string expectation(const Setting& setting) {
  switch (setting.type) {
    case SettingType::text:
      return "a string that is not empty";
    case SettingType::path:
      return "a path";
    case SettingType::names:
      return R"(a list of names, such as ["orders", "user*"])";
    case SettingType::time:
      return "a date or time, such as 2024-03-01 or 2024-03-01T10:00:00Z";
    case SettingType::zone:
      return "an IANA time zone that this system's tzdata knows, such as Europe/Berlin";
    case SettingType::choice:
      return "one of " + list_for_people(setting.choices);
    case SettingType::boolean:
      return "true or false";
    case SettingType::count:
      return fmt::format("a whole number, {} or more", setting.least);
    case SettingType::duration:
      return "a number of seconds";
    case SettingType::object:
      return "a JSON object";
    case SettingType::size:
      return "a number of bytes above 0, or a size such as 64MiB or 1GB";
  }
  return {};
}

}  // namespace

std::string Setting::flag() const {
  std::string result = "--" + name;
  std::ranges::replace(result, '_', '-');
  if (type == SettingType::names) result.pop_back();
  return result;
}

std::string Setting::placeholder() const {
  switch (type) {
    case SettingType::text:
      return "TEXT";
    case SettingType::names:
      return "NAME";
    case SettingType::path:
      return "PATH";
    case SettingType::time:
      return "TIME";
    case SettingType::zone:
      return "ZONE";
    case SettingType::choice:
      break;
    case SettingType::boolean:
      return "[true|false]";
    case SettingType::count:
      return "N";
    case SettingType::duration:
      return "SECONDS";
    case SettingType::object:
      return "JSON";
    case SettingType::size:
      return "SIZE";
  }
  std::string text;
  for (const std::string& choice : choices) text.append(text.empty() ? "" : "|").append(choice);
  return text;
}

Json Setting::from_text(std::string_view text) const {
  if (type == SettingType::boolean) {
    if (is_one_of(to_lower(text), {"true", "yes", "on", "1"})) return Json::boolean(true);
    if (is_one_of(to_lower(text), {"false", "no", "off", "0"})) return Json::boolean(false);
  }
  const bool is_json = type == SettingType::count || type == SettingType::duration ||
                       type == SettingType::names || type == SettingType::object;
  return is_json && !json::check(text).flaw ? Json::from_checked(text) : Json::string(text);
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
  throw Error(ErrorKind::usage, fmt::format("{} must be {}, but is {}", name, expectation(*this),
                                            excerpt(to_string(value))));
}

}  // namespace singerlake
