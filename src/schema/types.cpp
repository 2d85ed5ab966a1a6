#include "singerlake/schema/types.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

bool is_type_name(std::string_view name) {
  return is_one_of(name, {"array", "boolean", "integer", "null", "number", "object", "string"});
}

bool is_time_format(std::string_view format) {
  return is_one_of(format, {"date-time", "date", "time"});
}

TypeSet::TypeSet(const Json& schema) {
  const Json& type = schema["type"];
  if (type.is_string()) add(type.text());
  for (const Json& item : type.items()) add(item.is_null() ? "null" : item.text());
}

TypeSet TypeSet::joined_with(const TypeSet& other) const {
  if (is_any() || other.is_any()) return TypeSet(Json());
  TypeSet joined = *this;
  for (const std::string& name : other.names_) joined.add(name);
  if (joined.has("number")) std::erase(joined.names_, "integer");

  // target-postgres has no column type for a mix of booleans and numbers. If strings are allowed
  // too, it uses a text column.
  const auto mixes = [](const TypeSet& set) {
    return set.has("boolean") && (set.has("integer") || set.has("number"));
  };
  if (mixes(joined) && !(mixes(*this) && mixes(other))) joined.add("string");
  return joined;
}

bool TypeSet::includes(const TypeSet& other) const {
  if (is_any() || other.is_any()) return is_any();
  return std::ranges::all_of(other.names_, [&](const std::string& name) {
    return name == "null" || has(name) || (name == "integer" && has("number"));
  });
}

bool TypeSet::same_apart_from_null(const TypeSet& other) const {
  return includes(other) && other.includes(*this);
}

Json TypeSet::to_json() const {
  ASSERT(!is_any());
  return names_.size() == 1 ? Json::string(names_.front()) : Json::strings(names_);
}

std::string TypeSet::describe() const {
  std::string text;
  for (const std::string& name : names_) {
    if (name != "null" || is_only_null()) text.append(text.empty() ? "" : " or ").append(name);
  }
  return is_any() ? "any type" : text;
}

bool TypeSet::has(std::string_view type) const {
  return std::ranges::find(names_, type) != names_.end();
}

void TypeSet::add(std::string_view type) {
  if (!has(type)) names_.emplace_back(type);
}

std::vector<std::string> key_names_in(const Json& written) {
  if (written.is_null()) return {};
  if (written.is_string()) return {written.text()};
  if (auto names = written.as_strings()) return std::move(*names);
  throw Error(LineFlaw::bad_key_properties,
              "key_properties is not a list of names: " + excerpt(to_string(written)));
}

}  // namespace singerlake
