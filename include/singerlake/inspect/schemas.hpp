#pragma once

#include <string>
#include <vector>

#include "singerlake/inspect/page.hpp"
#include "singerlake/inspect/schema_history.hpp"
#include "singerlake/inspect/taps.hpp"

namespace singerlake {

// `singerlake schemas`. It reads the header of each ranged chunk, and the whole of other files.
struct SchemaReport {
  Json json;
  std::vector<ChangeClass> changes;

  std::size_t count_at_least(ChangeClass change_class) const;
};

SchemaReport report_schemas(const ReplayContext& context, Page& page);

// The `renames` setting that puts each likely rename of a stream in its last name's column.
// If `only_restyled`, that leaves out the guesses: all but those such as userId to user_id.
Json renames_for(const std::string& stream, const std::vector<SchemaVersion>& versions,
                 bool only_restyled);

}  // namespace singerlake
