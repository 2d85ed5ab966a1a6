#include "singerlake/json/pattern.hpp"

#include <algorithm>

#include "singerlake/json/scan.hpp"

namespace singerlake::json {
namespace {

using Kind = Token::Kind;

// A longer value seldom has the same shape twice, and its pattern could take a lot of memory.
constexpr std::size_t longest_described_value = 512;

Token token_of_scalar(std::string_view value, std::size_t depth) {
  const char* const end = value.data() + value.size();
  // A null is `any`, because it stands in for values that we have not seen yet.
  if (value == "true" || value == "false") return {Kind::word, depth, std::string(value)};
  if (value.starts_with('"')) {
    if (after_plain_text(value.data() + 1, end) != end - 1) return {Kind::any, depth};
    const std::string_view text = value.substr(1, value.size() - 2);
    const bool is_in_range = std::ranges::all_of(
        text, [](char c) { return Token::least_character <= c && c <= Token::greatest_character; });
    return {Kind::string, depth, {}, is_in_range ? text.size() : Token::varies};
  }
  const std::size_t width = after_digits(value.data(), end) - value.data();
  if (width == value.size()) return {Kind::integer, depth, {}, width};
  if (value[width] == '.' && after_digits(value.data() + width + 1, end) == end)
    return {Kind::decimal, depth, {}, width, value.size() - width - 1};
  return {Kind::any, depth};
}

bool have_same_punctuation(const Token& a, const Token& b) {
  if (a.kind != Kind::punctuation && b.kind != Kind::punctuation) return true;
  return a.kind == b.kind && a.text == b.text;
}

}  // namespace

Pattern pattern_of(std::string_view value, std::size_t depth) {
  if (value.size() > longest_described_value) return {{Kind::any, depth}};
  Pattern pattern;
  const char* const end = value.data() + value.size();
  for (const char* at = value.data(); at < end;) {
    const bool opens = *at == '{' || *at == '[';
    const bool closes = *at == '}' || *at == ']';
    const bool is_scalar = !opens && !closes && *at != ',' && *at != ':' && !is_space(*at);
    const std::string_view text(at, is_scalar ? skip_value(at, end) : at + 1);
    at += text.size();
    depth = depth + (opens ? 1 : 0) - (closes ? 1 : 0);
    if (is_scalar && !skip_space({at, end}).starts_with(':')) {
      pattern.push_back(token_of_scalar(text, depth));
    } else if (pattern.empty() || pattern.back().kind != Kind::punctuation) {
      pattern.push_back({Kind::punctuation, depth, std::string(text)});
    } else {
      pattern.back().text += text;
    }
  }
  return pattern;
}

void widen(Pattern& pattern, std::string_view value, std::size_t depth) {
  const Pattern other = pattern_of(value, depth);
  if (!std::ranges::equal(pattern, other, have_same_punctuation)) {
    pattern = {{Kind::any, depth}};
    return;
  }
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    Token& ours = pattern[index];
    const Token& theirs = other[index];
    if (ours.kind != theirs.kind || ours.text != theirs.text) ours = {Kind::any, ours.depth};
    if (ours.width != theirs.width) ours.width = Token::varies;
    if (ours.fraction_width != theirs.fraction_width) ours.fraction_width = Token::varies;
  }
}

}  // namespace singerlake::json
