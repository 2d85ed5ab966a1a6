#pragma once

#include <memory>
#include <set>
#include <string>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/folder_pruner.hpp"
#include "singerlake/replay/options/stream_patterns.hpp"

namespace singerlake {

// Which streams a run replays: those that both the patterns and the catalog select.
struct StreamFilter {
  StreamPatterns patterns;                 // An empty list selects all.
  std::shared_ptr<const Catalog> catalog;  // Null selects all.

  bool selects_all() const { return patterns.empty() && !catalog; }
  bool selects(const std::string& stream) const;
  bool matches_a_pattern(const std::string& stream) const;
  // Returns whether the folder's name suggests a selected stream. A folder with no name may hold
  // any stream.
  bool may_select(const StreamFolder& folder) const;
  // Returns whether `names` has a match for every pattern and for every selected catalog entry.
  bool finds_every_request_in(const std::set<std::string>& names) const;
  // Returns the names that are not selected, but differ from a selected one only in case and
  // punctuation, as my_table does from "My Table".
  std::set<std::string> respellings_among(std::set<std::string> names) const;
  // Tells list_lake which folders to look into. The filter must outlive the result.
  StreamNarrowing narrowing() const;
};

}  // namespace singerlake
