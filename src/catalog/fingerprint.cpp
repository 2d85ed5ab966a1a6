#include "singerlake/catalog/fingerprint.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

Json with_rounded_numbers(const Json& value) {
  if (value.is_number())
    return Json::string(fmt::format("#{:.17g}", std::strtod(value.text().c_str(), nullptr)));
  std::vector<Json> items;
  for (const Json& item : value.items()) items.push_back(with_rounded_numbers(item));
  std::vector<Json::Member> members;
  for (const auto& [key, part] : value.members())
    members.push_back({key, with_rounded_numbers(part)});
  if (value.is_array()) return Json::array(std::move(items));
  return value.is_object() ? Json::object(std::move(members)) : value;
}

}  // namespace

std::string fingerprint_of(const Json& value) {
  return to_hex(digest_of(to_string(with_rounded_numbers(value), JsonStyle::canonical)));
}

Json own_keywords(const Json& schema) {
  Json own = schema;
  own.erase("properties");
  return own;
}

void strip_selection_marks(Json& schema) {
  if (!has_key_within(schema, {"selected"})) return;
  schema.erase("selected");
  if (Json* items = schema.find("items")) strip_selection_marks(*items);
  if (Json* properties = schema.find("properties")) {
    for (auto& member : properties->edit_members()) strip_selection_marks(member.value);
  }
}

}  // namespace singerlake
