#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace re2 {
class RE2;
}

namespace singerlake {

// Which interpretation of JSON Schema to follow.
enum class Dialect : std::uint8_t {
  draft7,  // Draft 7 as specified. Patterns are ECMAScript's, and 1.0 is an integer.
  python,  // Draft 2020-12 as Python's jsonschema reads it, which Meltano SDK targets use.
};

// A schema's regular expression. RE2 runs it, so a match takes linear time and no stack.
// Safe to share between threads.
class Pattern {
 public:
  // Returns nullopt if the pattern is malformed, or uses lookaround or backreferences, which RE2
  // lacks.
  static std::optional<Pattern> compile(std::string_view pattern, Dialect dialect);
  // Returns whether Python's re module would refuse the pattern.
  static bool is_refused_by_python(std::string_view pattern);

  // Returns whether a match lies anywhere in `text`.
  bool is_found_in(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace singerlake
