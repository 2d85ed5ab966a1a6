#include "singerlake/replay/stream_filter.hpp"

#include <algorithm>

#include <fnmatch.h>

namespace singerlake {

bool matches(const std::string& pattern, const std::string& stream) {
  return pattern == stream || ::fnmatch(pattern.c_str(), stream.c_str(), 0) == 0;
}

bool StreamFilter::selects(const std::string& stream) const {
  const CatalogStream* listed = options_.catalog_entry(stream);
  return (!options_.catalog || (listed != nullptr && listed->selected)) &&
         matches_a_pattern(stream);
}

bool StreamFilter::matches_a_pattern(const std::string& stream) const {
  return options_.streams.empty() ||
         std::ranges::any_of(options_.streams,
                             [&](const auto& pattern) { return matches(pattern, stream); });
}

bool StreamFilter::may_select(const Shelf& shelf) const {
  return shelf.name().empty() || selects(shelf.name()) ||
         (!shelf.folder.empty() && selects(shelf.folder));
}

}  // namespace singerlake
