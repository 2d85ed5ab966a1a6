#pragma once

#include <string>
#include <vector>

#include "singerlake/lake/chunk.hpp"

namespace singerlake {

// Whether `pattern` is the name itself, or a shell glob that matches it.
bool matches(const std::string& pattern, const std::string& stream);
bool matches(const std::string& pattern, const Shelf& shelf);

// Which streams a run replays.
class StreamFilter {
 public:
  explicit StreamFilter(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {}

  const std::vector<std::string>& patterns() const { return patterns_; }

  bool selects(const std::string& stream) const;
  // A shelf with no name may hold any stream.
  bool may_select(const Shelf& shelf) const;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace singerlake
