#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "singerlake/columns/proto_numbers.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

// Gives out the identifiers of one scope. Protobuf takes two names for the same if they differ only
// in case and underscores.
class ProtoNames {
 public:
  // Returns whether `name` was free.
  bool claim(std::string_view name);
  // Returns `name`, with a number added if it is taken or is one of `avoided`.
  std::string claim_like(const std::string& name, const std::set<std::string_view>& avoided = {});

 private:
  std::set<std::string> taken_;
  std::map<std::string, std::size_t> last_suffix_;
};

// "Order-Items" gives "order_items". If that would not start with a letter, `prefix` goes in front.
std::string snake_case_identifier(std::string_view name, std::string_view prefix);
// "order_items" gives "OrderItems".
std::string pascal_case(std::string_view identifier);

// Makes `message` describe `schema`, whose top-level properties have been through `renames`. A
// field keeps its number for as long as it keeps its type, and any other is reserved.
void update_proto_fields(ProtoMessage& message, const Json& schema, const PropertyRenames& renames);

}  // namespace singerlake
