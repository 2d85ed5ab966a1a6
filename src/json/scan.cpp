#include "singerlake/json/scan.hpp"

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake::json {
namespace {

// Decodes the escape at the front of `text`, which starts after the backslash, and removes it from
// `text`.
char32_t take_escape(std::string_view& text) {
  const char letter = text.front();
  text.remove_prefix(1);
  if (letter != 'u') {
    const std::size_t control = std::string_view("bfnrt").find(letter);
    return control == std::string_view::npos ? letter : "\b\f\n\r\t"[control];
  }
  const char32_t high = hex_value(text);
  text.remove_prefix(4);
  const char32_t low = text.starts_with("\\u") ? hex_value(text.substr(2)) : 0;
  if ((high & 0xFC00U) != 0xD800 || (low & 0xFC00U) != 0xDC00) return high;
  text.remove_prefix(6);
  return 0x10000 + ((high & 0x3FFU) << 10U) + (low & 0x3FFU);
}

}  // namespace

char32_t hex_value(std::string_view digits) {
  char32_t value = 0;
  for (const char c : digits.substr(0, 4)) value = (value * 16) + hex_digit_value(c).value_or(0);
  return value;
}

std::string_view first_value(std::string_view text) {
  return {text.data(), skip_value(text.data(), text.data() + text.size())};
}

std::string_view unquote(std::string_view quoted, std::string& scratch) {
  std::string_view text = quoted.substr(1, quoted.size() - 2);
  std::size_t escape = text.find('\\');
  if (escape == std::string_view::npos) return text;
  scratch.clear();
  for (; escape != std::string_view::npos; escape = text.find('\\')) {
    scratch += text.substr(0, escape);
    text.remove_prefix(escape + 1);
    append_code_point(scratch, take_escape(text));
  }
  return scratch += text;
}

std::string_view find_member(std::string_view object, std::string_view name) {
  std::string scratch;
  std::string_view value;
  for (Parts parts(object); const auto part = parts.next();) {
    if (unquote(part->quoted_key, scratch) == name) value = part->value;
  }
  return value;
}

Parts::Parts(std::string_view container)
    : rest_(skip_space(container)), has_keys_(rest_.starts_with('{')) {}

// Between calls, `rest_` starts at the opening bracket or just after the previous part.
std::optional<Part> Parts::next() {
  const std::string_view first = next_key();
  if (first.empty()) return std::nullopt;
  return has_keys_ ? Part{first, take_value()} : Part{{}, first};
}

std::string_view Parts::next_key() {
  rest_ = skip_space(rest_);
  if (rest_.front() == '}' || rest_.front() == ']') return {};
  rest_ = skip_space(rest_.substr(1));
  const std::string_view first = take_value();
  if (has_keys_ && !first.empty()) rest_ = skip_space(skip_space(rest_).substr(1));
  return first;
}

std::string_view Parts::take_value() {
  const std::string_view value = first_value(rest_);
  rest_.remove_prefix(value.size());
  return value;
}

}  // namespace singerlake::json
