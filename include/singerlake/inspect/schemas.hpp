#pragma once

#include <string>
#include <vector>

#include "singerlake/columns/proto_numbers.hpp"
#include "singerlake/inspect/page.hpp"
#include "singerlake/inspect/schema_history.hpp"

namespace singerlake {

// The result of `singerlake schemas`. That command reads the header of each ranged chunk, and all
// of any other file.
struct SchemaReport {
  Json json;
  std::vector<ChangeClass> changes;

  std::size_t count_at_least(ChangeClass change_class) const;
};

SchemaReport report_schemas(const ReplayContext& context, Page& page);

// Returns the Protobuf definition of one tap's merged schemas, and brings `numbers` up to date.
std::string define_in_proto(const ReplayContext& context, ProtoNumbers& numbers);

// Returns the `renames` setting that maps each likely renamed property to its latest name, or null
// if there is none. If `only_restyled` is true, it includes only changes of case and punctuation,
// such as userId to user_id, and leaves out guesses.
Json renames_for(const std::string& stream, const std::vector<SchemaVersion>& versions,
                 bool only_restyled);

}  // namespace singerlake
