#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// What a change means for a table that is loaded from the merged schema. Later is worse.
enum class ChangeClass : std::uint8_t {
  compatible,
  widening,  // The merged schema absorbs it, but an existing table must change.
  breaking,
};
std::string_view to_string(ChangeClass change_class);

struct SchemaChange {
  ChangeClass change_class = ChangeClass::compatible;
  std::string kind;      // added, dropped, renamed, type, format, constraint or key.
  std::string property;  // "address.zip", "tags[]". Empty for the record as a whole.
  std::string description;
  std::string new_name;  // Of a likely rename at the top level, which `renames` can mend.
};

// Whether some version declares both of these top-level properties, so that neither is the other.
using Coexistence = std::function<bool(const std::string&, const std::string&)>;

// How the column of a top-level property differs between two of its schemas.
struct ColumnChange {
  std::string description;
  bool old_column_holds_new_values = false;
};
// Returns nullopt if both schemas make the same column.
using ColumnComparison =
    std::function<std::optional<ColumnChange>(const Json& older, const Json& newer)>;

struct KeyedSchema {
  const Json& schema;
  const std::vector<std::string>& keys;
};

// Returns nothing only if the two are spellings of one schema, such as "string" and ["string"].
// `earlier` is all versions before `newer`, merged. A property that comes back is compared with
// that, since its column is still there.
std::vector<SchemaChange> changes_between(KeyedSchema older, KeyedSchema newer, const Json& earlier,
                                          const Coexistence& coexist,
                                          const ColumnComparison& compare_columns);

}  // namespace singerlake
