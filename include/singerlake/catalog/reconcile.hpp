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

// Combines the lake's schema with the catalog's. The parts that the user has edited win. The rest
// of the catalog's schema is merged in as one more version.
ReconciledSchema reconcile(const Json& lake_schema, const CatalogStream& stream);

}  // namespace singerlake
