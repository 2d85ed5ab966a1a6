#include "singerlake/replay/options/property_setting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/columns/exact_columns.hpp"
#include "singerlake/json/pointer.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

[[noreturn]] void refuse_form(const std::string& setting, const std::string& stream,
                              std::string_view example) {
  throw Error(ErrorKind::usage, fmt::format("{} must look like {{{}: {}}}", setting,
                                            to_string(Json::string(excerpt(stream))), example));
}

PropertySetting::Entry entry_for(const std::string& setting, const std::string& name, Json value) {
  auto path = name.starts_with('/') ? json::parse_pointer(name) : PropertyPath{name};
  if (!path) {
    throw Error(ErrorKind::usage,
                fmt::format("{} names '{}', which is not a JSON Pointer", setting, excerpt(name)))
        .with_remedy("Within a property's name, write ~ as ~0 and / as ~1");
  }
  return {name, std::move(*path), std::move(value)};
}

PropertySetting with_value_for_each(const std::string& name, const Json& given,
                                    std::string_view example) {
  PropertySetting setting{name};
  for (const auto& [stream, properties] : given.members()) {
    if (!properties.is_object()) refuse_form(name, stream, example);
    auto& entries = setting.streams[stream];
    for (const auto& [property, value] : properties.members())
      entries.push_back(entry_for(name, property, value));
  }
  return setting;
}

}  // namespace

PropertySetting PropertySetting::where(const Json& given) {
  return with_value_for_each("where", given,
                             R"({"customer_id": 42, "/address/country": ["DE", "SE"]})");
}

PropertySetting PropertySetting::mask(const Json& given) {
  PropertySetting setting =
      with_value_for_each("mask", given, R"({"email": "hash", "phone": "null"})");
  for (auto& [stream, entries] : setting.streams) {
    for (Entry& entry : entries) {
      // In YAML, the word null needs quotes to be a string, and people leave them out.
      const std::string method = entry.value.is_null() ? "null" : to_lower(entry.value.text());
      if (!is_one_of(method, {"hash", "null"})) {
        throw Error(
            ErrorKind::usage,
            fmt::format(R"(the mask of '{}' in stream '{}' must be "hash" or "null", but is {})",
                        excerpt(entry.name), excerpt(stream), excerpt(to_string(entry.value))));
      }
      entry.value = Json::string(method);
      if (std::ranges::count(std::span(entry.path).subspan(1), "*") == 0) continue;
      throw Error(
          ErrorKind::usage,
          fmt::format("mask names '{}', but a JSON Pointer has no wildcard", excerpt(entry.name)))
          .with_remedy(
              "Leave the step out, as in /contacts/email, which covers every item of an array. Or "
              "mask the whole of the enclosing property");
    }
  }
  return setting;
}

PropertySetting PropertySetting::keys(const Json& given) {
  PropertySetting setting{"keys"};
  for (const auto& [stream, key] : given.members()) {
    const auto names = key.is_string() ? std::vector{key.text()} : key.as_strings();
    if (!names) refuse_form("keys", stream, R"(["event_id"])");
    auto& entries = setting.streams[stream];
    for (const std::string& name : *names) {
      Entry entry = entry_for("keys", name, Json());
      if (entry.path.size() > 1) {
        throw Error(ErrorKind::usage,
                    fmt::format("keys names '{}', but a key must consist of top-level properties",
                                excerpt(name)));
      }
      entries.push_back(std::move(entry));
    }
  }
  return setting;
}

PropertySetting PropertySetting::column_types(const Json& given) {
  PropertySetting setting =
      with_value_for_each("column_types", given, R"x({"total": "decimal(38,6)"})x");
  for (const auto& [stream, entries] : setting.streams) {
    for (const Entry& entry : entries) {
      if (entry.path.size() > 1) {
        throw Error(
            ErrorKind::usage,
            fmt::format("column_types names '{}', but only a top-level property is a column",
                        excerpt(entry.name)));
      }
      if (parse_column_type(entry.value.text())) continue;
      throw Error(
          ErrorKind::usage,
          fmt::format("column_types gives '{}' of stream '{}' the type {}", excerpt(entry.name),
                      excerpt(stream), excerpt(to_string(entry.value))))
          .with_remedy(
              "Use text, double, int64, or decimal(p,s) with p from 1 to 38 and s from 0 to p");
    }
  }
  return setting;
}

}  // namespace singerlake
