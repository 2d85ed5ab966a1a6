#pragma once

#include <initializer_list>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace singerlake {

// Names of streams, and shell globs for them. A glob also matches its own text, so `a[1]` matches
// both `a1` and `a[1]`. A list may name every stream of a large lake, so only the globs are tried
// one by one.
class StreamPatterns {
 public:
  StreamPatterns() = default;
  StreamPatterns(std::initializer_list<std::string> patterns)
      : StreamPatterns(std::span(patterns.begin(), patterns.end())) {}
  explicit StreamPatterns(std::span<const std::string> patterns);

  void add(const std::string& pattern);
  const std::vector<std::string>& as_given() const { return given_; }
  bool empty() const { return given_.empty(); }

  bool matches(const std::string& stream) const;
  // Returns the patterns that match none of the streams, in the order given.
  std::vector<std::string> unmatched_in(const std::set<std::string>& streams) const;

 private:
  std::vector<std::string> given_;
  // Every pattern as it was written, and each one that is no glob without its escapes.
  std::set<std::string> names_;
  std::vector<std::string> globs_;
};

}  // namespace singerlake
