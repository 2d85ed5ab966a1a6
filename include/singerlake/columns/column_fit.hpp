#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "singerlake/columns/column_type.hpp"

namespace singerlake {

// Says which values target-postgres 0.8.1 can store in one column, leaving validation aside.
class ColumnFit {
 public:
  explicit ColumnFit(const Json& property)
      : column_(column_type_of(property)), parsed_as_(parsed_time_type_of(property)) {}

  explicit ColumnFit(const ColumnType& column) : column_(column) {}

  const ColumnType& column() const { return column_; }

  // Returns whether the target stores `value`, which is checked JSON.
  bool accepts(std::string_view value) const;
  // Says why it does not, as the end of a sentence about the value: "does not fit a uuid column".
  std::string refusal(std::string_view value) const;

 private:
  bool is_readable_time(std::string_view value) const;

  ColumnType column_;
  std::optional<ValueType> parsed_as_;
};

}  // namespace singerlake
