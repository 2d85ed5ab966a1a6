#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// What a catalog selects of one property and of the properties nested in it. The root stands for
// the record.
struct Selection {
  std::string name;
  std::string quoted_name;  // The name as a JSON string, the way most records spell it.
  bool kept = true;
  bool is_deselected = false;       // Still kept if its inclusion is automatic.
  bool holds_back_unknown = false;  // Properties not listed in `properties` are dropped.
  bool is_whole = true;             // Nothing nested in it is dropped.
  std::vector<Selection> properties;
  std::vector<std::uint32_t> by_name;  // The indexes of `properties`, sorted.
  std::vector<Selection> items;        // Empty, or one selection for all items of an array.

  // Call this once `properties` is complete.
  void index_properties();
  const Selection* find(std::string_view property) const {
    const auto found = std::ranges::lower_bound(by_name, property, {}, [this](std::uint32_t index) {
      return std::string_view(properties[index].name);
    });
    return found != by_name.end() && properties[*found].name == property ? &properties[*found]
                                                                         : nullptr;
  }
};

// Returns `schema` without the properties that `selection` drops. The top-level `keys` are always
// kept. If a property is dropped only because the catalog does not list it, its path is added to
// `held_back`.
Json project_schema(const Json& schema, const Selection& selection,
                    const std::vector<std::string>& keys, std::vector<std::string>& held_back);

}  // namespace singerlake
