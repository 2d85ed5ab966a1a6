#include "singerlake/catalog/fingerprint.hpp"

#include <cstdlib>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

void round_numbers(Json& value) {
  if (value.is_number()) {
    value = Json::string(fmt::format("#{:.17g}", std::strtod(value.text().c_str(), nullptr)));
  }
  for (Json& item : value.items()) round_numbers(item);
  for (auto& member : value.members()) round_numbers(member.value);
}

}  // namespace

std::string fingerprint_of(const Json& value) {
  Json rounded = value;
  round_numbers(rounded);
  return to_hex(digest_of(to_string(rounded, JsonStyle::canonical)));
}

Json own_keywords(const Json& schema) {
  if (!schema.is_object()) return schema;
  Json own = Json::object();
  for (const auto& member : schema.members()) {
    if (member.key != "properties") own.members().push_back(member);
  }
  return own;
}

void strip_selection_marks(Json& schema) {
  schema.erase("selected");
  if (Json* items = schema.find("items")) strip_selection_marks(*items);
  if (Json* properties = schema.find("properties")) {
    for (auto& member : properties->members()) strip_selection_marks(member.value);
  }
}

}  // namespace singerlake
