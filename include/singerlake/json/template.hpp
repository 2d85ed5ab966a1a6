// A template checks JSON texts that all have the same shape, faster than a parser can.
//
// It is made from one valid sample, in which the caller marks some values as holes. All other bytes
// are fixed:
//
//   sample:    {"id":7,"name":"Ann"}
//   template:  {"id":_,"name":_}
//
// A text fits if it has exactly the fixed bytes, and one valid JSON value in each hole. That is a
// full check, and not a guess: if you replace a value in valid JSON with another valid value, the
// result is valid JSON with the same structure around it. A hole accepts a value of any type,
// unless it holds a newline. A text that does not fit may still be valid, for example with its keys
// in another order, so the caller must then parse it.
//
// A template that is used a lot learns a pattern for each hole, such as "seven digits", and tries
// those first. If a text fits the template but not the patterns, it widens them. What has been
// learned changes the speed, and never the answer.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/matcher.hpp"

namespace singerlake::json {

// Only one thread may use a template, because fit() stores its results in it.
class Template {
 public:
  // This many readable bytes must follow each text that is passed to fit().
  static constexpr std::size_t padding = Matcher::padding;
  // Learning can take as long as reading a few hundred texts, so it waits for this many fits.
  static constexpr std::size_t fits_before_learning = 1024;

  Template() = default;
  // `sample` must be a valid JSON object. `holes` must be views of values within it, in order, and
  // each must be nested in at most `depth` containers.
  Template(std::string_view sample, std::span<const std::string_view> holes, std::size_t depth);

  // Returns the size of the object at the start of `text` if it fits, and 0 if not.
  std::size_t fit(std::string_view text) {
    const std::size_t size = learned_.match(text);
    if (size == 0) return widen_for(text);
    if (--fits_until_learning_ == 0) learn_from({text.data(), size});
    return size;
  }

  // These describe the text of the last call to fit(), which must have fitted.
  std::string_view value(std::size_t hole) const { return learned_.part(hole); }
  bool is_string_without_escapes(std::size_t hole) const;
  bool has_non_finite_number() const { return learned_.has_non_finite_number(); }

 private:
  void learn_from(std::string_view fitted);
  std::size_t widen_for(std::string_view text);
  void use_patterns_on(std::string_view fitted);

  std::vector<std::string> fixed_;  // The bytes before each hole, and those after the last.
  std::size_t depth_ = 0;
  std::vector<Pattern> patterns_;
  Matcher learned_;  // It matches `patterns_`.
  // This takes any value in each hole. It is made when `learned_` first becomes narrower than that.
  std::optional<Matcher> general_;
  std::size_t widenings_left_ = 0;
  std::size_t fits_until_learning_ = fits_before_learning;
};

inline bool Template::is_string_without_escapes(std::size_t hole) const {
  return patterns_[hole].front().kind == Token::Kind::string ||
         (value(hole).starts_with('"') && value(hole).find('\\') == std::string_view::npos);
}

}  // namespace singerlake::json
