#include "singerlake/replay/options/stream_patterns.hpp"

#include <algorithm>
#include <optional>

#include <fnmatch.h>

namespace singerlake {
namespace {

bool glob_matches(const std::string& glob, const std::string& stream) {
  return ::fnmatch(glob.c_str(), stream.c_str(), 0) == 0;
}

// Returns the pattern without its escapes, or nullopt if it has a wildcard.
std::optional<std::string> name_in(const std::string& pattern) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '*' || pattern[at] == '?' || pattern[at] == '[') return std::nullopt;
    if (pattern[at] == '\\') ++at;
    if (at == pattern.size()) return std::nullopt;
    name += pattern[at];
  }
  return name;
}

}  // namespace

StreamPatterns::StreamPatterns(std::span<const std::string> patterns) {
  for (const std::string& pattern : patterns) add(pattern);
}

void StreamPatterns::add(const std::string& pattern) {
  given_.push_back(pattern);
  names_.insert(pattern);
  if (const auto name = name_in(pattern)) {
    names_.insert(*name);
  } else {
    globs_.push_back(pattern);
  }
}

bool StreamPatterns::matches(const std::string& stream) const {
  return names_.contains(stream) ||
         std::ranges::any_of(globs_, [&](const auto& glob) { return glob_matches(glob, stream); });
}

std::vector<std::string> StreamPatterns::unmatched_in(const std::set<std::string>& streams) const {
  std::vector<std::string> unmatched = given_;
  std::erase_if(unmatched, [&](const std::string& pattern) {
    if (streams.contains(pattern)) return true;
    if (const auto name = name_in(pattern)) return streams.contains(*name);
    return std::ranges::any_of(streams,
                               [&](const auto& stream) { return glob_matches(pattern, stream); });
  });
  return unmatched;
}

}  // namespace singerlake
