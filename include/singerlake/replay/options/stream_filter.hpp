#pragma once

#include <string>
#include <vector>

#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/folder_pruner.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Whether `pattern` is the name itself, or a shell glob that matches it.
bool matches(const std::string& pattern, const std::string& stream);

// Which streams a run replays: those that both `streams` and the catalog, if given, select.
class StreamFilter {
 public:
  // `options` must outlive the filter.
  explicit StreamFilter(const ReplayOptions& options) : options_(options) {}

  bool selects(const std::string& stream) const;
  bool matches_a_pattern(const std::string& stream) const;
  // A stream folder with no name may hold any stream.
  bool may_select(const StreamFolder& folder) const;
  // Whether each pattern, and each stream that the catalog selects, is among `names`.
  bool finds_every_request_in(const std::set<std::string>& names) const;
  // Those that are not selected, but differ from a selected name only in case and punctuation.
  std::set<std::string> respellings_among(std::set<std::string> names) const;
  // For list_lake. Empty if nothing is filtered.
  StreamNarrowing narrowing() const;

 private:
  const ReplayOptions& options_;
};

}  // namespace singerlake
