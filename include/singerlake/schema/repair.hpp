#pragma once

#include <string>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// A keyword for which a target built on the Meltano SDK refuses the whole SCHEMA. Those targets
// check a schema against draft 2020-12, whichever draft it was written for.
struct SchemaFlaw {
  std::string property;  // "address.zip". Empty for the record as a whole.
  std::string cause;     // "exclusiveMaximum is true"
};

// Rewrites each flawed keyword in the syntax of draft 2020-12, or removes it if that draft has no
// equivalent. The result accepts every record that was valid before. Returns the flaws that it
// found.
std::vector<SchemaFlaw> repair_schema(Json& schema);

// Does what the setting `sanitize` does to a schema. It repairs the schema, drops keywords on which
// those targets fail for valid records, and lets each value be null, since pandas writes NaN for a
// missing value of any type.
void sanitize_schema(Json& schema);

}  // namespace singerlake
