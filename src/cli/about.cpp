#include "singerlake/cli/about.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

Json schema_of(const Setting& setting) {
  const std::map<SettingType, std::string> schemas{
      {SettingType::names, R"({"type":"array","items":{"type":"string"}})"},
      {SettingType::time, R"({"type":"string","format":"date-time"})"},
      {SettingType::boolean, R"({"type":"boolean"})"},
      {SettingType::count, fmt::format(R"({{"type":"integer","minimum":{}}})", setting.least)},
      {SettingType::duration, R"({"type":"number"})"},
      {SettingType::object, R"({"type":"object"})"},
      {SettingType::size, R"({"type":["string","integer"]})"}};
  const auto known = schemas.find(setting.type);
  Json schema = Json::from_checked(known != schemas.end() ? known->second : R"({"type":"string"})");
  if (!setting.choices.empty()) schema.set("enum", Json::strings(setting.choices));
  if (setting.is_secret) schema.set("secret", Json::boolean(true));
  schema.set("description", Json::string(setting.help));
  if (!setting.default_text.empty()) schema.set("default", setting.from_text(setting.default_text));
  return schema;
}

std::string as_json(const Program& program) {
  Json properties = Json::object();
  std::vector<std::string> required;
  for (const Setting& setting : program.settings) {
    if (!setting.is_flag) continue;
    properties.set(setting.name, schema_of(setting));
    if (setting.required) required.push_back(setting.name);
  }
  const Json about = Json::object({
      {"name", Json::string(program.name)},
      {"description", Json::string(program.description)},
      {"version", Json::string(SINGERLAKE_VERSION)},
      {"capabilities", Json::strings(program.capabilities)},
      {"settings", Json::object({{"type", Json::string("object")},
                                 {"properties", std::move(properties)},
                                 {"required", Json::strings(required)}})},
  });
  return to_string(about, JsonStyle::pretty) + '\n';
}

std::string as_markdown(const Program& program) {
  std::string text = fmt::format("# `{}`\n\n{}\n\nVersion {}.\n\n## Capabilities\n\n", program.name,
                                 program.description, SINGERLAKE_VERSION);
  for (const std::string& capability : program.capabilities)
    text += fmt::format("- `{}`\n", capability);
  text += "\n## Settings\n\n| Setting | Required | Default | Description |\n|---|---|---|---|\n";
  for (const Setting& setting : program.settings) {
    if (!setting.is_flag) continue;
    text += fmt::format(
        "| `{}` | {} | {} | {}{} |\n", setting.name, setting.required ? "yes" : "no",
        setting.default_text, setting.help,
        setting.choices.empty() ? "" : " One of: " + list_for_people(setting.choices) + '.');
  }
  return text;
}

}  // namespace

std::string about_text(const Program& program, std::string_view format) {
  if (format == "json") return as_json(program);
  if (format == "markdown") return as_markdown(program);
  throw Error(ErrorKind::usage,
              fmt::format("--format must be json or markdown, but is '{}'", format));
}

}  // namespace singerlake
