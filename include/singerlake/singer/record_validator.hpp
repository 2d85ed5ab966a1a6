#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// Checks values against a JSON Schema, as draft 7 reads it. For one thread.
//
// Numbers compare exactly and patterns take linear time. What cannot be checked is let through, so
// no valid record is refused: remote references, which are never fetched, the inside of recursive
// ones, patterns that look around or back, and malformed keywords. `format` is a mere note.
class RecordValidator {
 public:
  explicit RecordValidator(const Json& schema);
  RecordValidator(RecordValidator&& other) noexcept;
  ~RecordValidator();

  struct Violation {
    std::string path;  // "address.zip". Empty for the value itself.
    std::string rule;

    // "the record's address.zip breaks its schema: ..."
    std::string describe() const;
  };
  std::optional<Violation> check(const Json& value) const;

  // Names what the schema says that is not checked, if anything.
  std::optional<std::string> warning(const std::string& stream) const;

 private:
  class Compiled;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace singerlake
