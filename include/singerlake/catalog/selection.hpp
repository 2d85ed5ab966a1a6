#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// What a catalog says of one property and those within it. The root stands for the record.
struct Selection {
  std::string name;
  std::string quoted_name;  // As most records spell it.
  bool kept = true;
  bool is_deselected = false;       // It may be kept all the same, if its inclusion is automatic.
  bool holds_back_unknown = false;  // Properties that are not among `properties` go.
  bool is_whole = true;             // Nothing within it goes.
  std::vector<Selection> properties;
  std::map<std::string, std::size_t, std::less<>> index_of;
  std::vector<Selection> items;  // None, or one that speaks for each item of an array.

  const Selection* find(std::string_view property) const {
    const auto known = index_of.find(property);
    return known == index_of.end() ? nullptr : &properties[known->second];
  }
};

// `schema` without what `selection` drops, though the top-level `keys` stay. The paths of the
// properties that go only for being unknown are added to `held_back`.
Json project_schema(const Json& schema, const Selection& selection,
                    const std::vector<std::string>& keys, std::vector<std::string>& held_back);

}  // namespace singerlake
