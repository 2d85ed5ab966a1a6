#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace singerlake {

// A stream or a property whose name does not make a usable name in PostgreSQL.
struct NameProblem {
  enum class Kind : std::uint8_t { shared, too_long, unusable };

  Kind kind;
  std::string name;
  std::string detail;
  std::string replacement;  // A usable name that collides with none of the others.
};

// Both take names as the tap would send them, and follow the rules of target-postgres 0.8.1.
std::vector<NameProblem> problems_of_table_names(const std::vector<std::string>& streams);
std::vector<NameProblem> problems_of_column_names(const std::vector<std::string>& properties);

}  // namespace singerlake
