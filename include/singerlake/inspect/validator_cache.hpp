#pragma once

#include <map>
#include <set>
#include <string>

#include "singerlake/schema/validator.hpp"
#include "singerlake/singer/interner.hpp"

namespace singerlake {

// The validators of one worker. A validator takes several times the memory of its schema, so the
// cache holds only those of the current chunk and the one before, which mostly has the same schema.
class ValidatorCache {
 public:
  void start_chunk();
  // The result is valid until the next chunk starts.
  const RecordValidator& validator_for(const SchemaMessage& version);

  // Returns the warnings of all the validators that were made, including the dropped ones.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  std::map<const SchemaMessage*, RecordValidator> current_;
  std::map<const SchemaMessage*, RecordValidator> previous_;
  std::set<std::string> warnings_;
};

}  // namespace singerlake
