#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"
#include "singerlake/schema/pattern.hpp"

namespace singerlake {

// Checks JSON text against a JSON Schema, in time that is linear in the text. Safe to share between
// threads.
//
// Numbers are compared exactly. To make sure that no valid record is refused, the validator skips
// whatever it cannot check: remote references (which are never fetched), the contents of recursive
// references, patterns with lookaround or backreferences, and malformed keywords. `format` is
// treated as an annotation, and is not checked.
class RecordValidator {
 public:
  struct Violation {
    std::string path;  // "address.zip". Empty for the value itself.
    std::string rule;

    // "the record's address.zip breaks its schema: ..."
    std::string describe() const;
  };

  explicit RecordValidator(const Json& schema, Dialect dialect = Dialect::draft7);

  // `value` must be one checked JSON value, with no white space around it.
  std::optional<Violation> check(std::string_view value) const;
  // Returns a warning that names the keywords that are not checked, if there are any.
  std::optional<std::string> warning(const std::string& stream) const;

  // A compiled schema, or subschema.
  struct Node;

 private:
  std::shared_ptr<const Node> root_;
  std::vector<std::string> unchecked_;
};

}  // namespace singerlake
