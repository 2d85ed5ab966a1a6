// Finds the parts of JSON text without copying or converting them. All text given to these
// functions must already have been checked.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace singerlake::json {

constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

constexpr std::string_view skip_space(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return text;
}

// The value at the very front of `text`.
std::string_view first_value(std::string_view text);

// The four digits of a \u escape at the front of `digits`.
char32_t hex_value(std::string_view digits);

// What a string, given with its quotes, stands for. The result may point into `scratch`.
std::string_view unquote(std::string_view quoted, std::string& scratch);

// The value of the last member of `object` with this name. Empty if there is none.
std::string_view find_member(std::string_view object, std::string_view name);

struct Part {
  std::string_view quoted_key;  // Empty in an array.
  std::string_view value;
};

// The members of an object, or the items of an array, one by one.
class Parts {
 public:
  explicit Parts(std::string_view container);

  std::optional<Part> next();

  // next() in two steps, between which rest() starts with the value. The key is empty at the end.
  std::string_view next_key();
  std::string_view take_value();
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool has_keys_;
};

}  // namespace singerlake::json
