#include "singerlake/replay/stream_filter.hpp"

#include <algorithm>

#include <fnmatch.h>

namespace singerlake {

bool matches(const std::string& pattern, const std::string& stream) {
  return pattern == stream || ::fnmatch(pattern.c_str(), stream.c_str(), 0) == 0;
}

bool matches(const std::string& pattern, const Shelf& shelf) {
  return (!shelf.folder.empty() && matches(pattern, shelf.folder)) ||
         (!shelf.file_prefix.empty() && matches(pattern, shelf.file_prefix));
}

bool StreamFilter::selects(const std::string& stream) const {
  return patterns_.empty() || std::ranges::any_of(patterns_, [&](const auto& pattern) {
           return matches(pattern, stream);
         });
}

bool StreamFilter::may_select(const Shelf& shelf) const {
  return shelf.name().empty() || selects(shelf.name()) ||
         (!shelf.folder.empty() && selects(shelf.folder));
}

}  // namespace singerlake
