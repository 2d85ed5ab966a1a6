// A pattern describes a set of valid JSON texts that have the same keys and punctuation. The more
// it says about each value, the less work a Matcher has: a value of a known kind and width is
// checked together with the punctuation around it, and only the others have to be scanned for their
// ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake::json {

struct Token {
  enum class Kind : std::uint8_t {
    punctuation,  // Exactly `text`, which may include keys and white space.
    word,         // Exactly `text`, which is true or false.
    string,       // Printable ASCII, with no escapes.
    integer,      // Digits, with no sign.
    decimal,      // The same, and then a point and digits.
    any,          // Any valid value that holds no newline.
  };
  // The width of a value that has to be scanned for its end: none of its bytes has a fixed place.
  static constexpr std::size_t varies = 0;
  // A string has a width only if its characters lie in this range, as those of times and codes do.
  // It is the widest range that holds the digits and needs no escape.
  static constexpr char least_character = '#';
  static constexpr char greatest_character = '[';

  Kind kind = Kind::any;
  std::size_t depth = 0;  // The number of containers that are open.
  std::string text;
  std::size_t width = varies;  // Of a string's characters, or the digits before the point.
  std::size_t fraction_width = varies;
};

using Pattern = std::vector<Token>;

// Returns a narrow pattern that describes `value`, which must be valid JSON.
Pattern pattern_of(std::string_view value, std::size_t depth);
// Widens `pattern` until it describes `value` too.
void widen(Pattern& pattern, std::string_view value, std::size_t depth);

}  // namespace singerlake::json
