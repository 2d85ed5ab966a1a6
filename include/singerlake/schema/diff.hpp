#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// What a change means for a table that is loaded with the merged schema, from harmless to worst.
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
  // Set for a likely rename of a top-level property, which the `renames` setting can fix.
  std::string new_name;
};

// Returns whether some version declares both of these top-level properties. If so, one is not a
// rename of the other.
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

// Returns the changes from `older` to `newer`. The list is empty only if the two are spellings of
// the same schema, such as "string" and ["string"]. `earlier` is the merge of all versions before
// `newer`. A property that was dropped and comes back is compared with `earlier`, because its
// column still exists.
std::vector<SchemaChange> changes_between(KeyedSchema older, KeyedSchema newer, const Json& earlier,
                                          const Coexistence& coexist,
                                          const ColumnComparison& compare_columns);

}  // namespace singerlake
