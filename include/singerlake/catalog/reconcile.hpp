#pragma once

#include <string>
#include <vector>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/schema/merge.hpp"

namespace singerlake {

struct ReconciledSchema {
  Json schema;
  std::vector<Widening> widenings;   // Where a stale catalog is narrower than the lake.
  std::vector<std::string> misfits;  // Edited properties that the lake's records may not fit.
};

// The lake's schema with a catalog's laid over it. What the user edited wins, and the rest of the
// catalog is one more version to merge.
ReconciledSchema reconcile(const Json& lake_schema, const CatalogStream& stream);

}  // namespace singerlake
