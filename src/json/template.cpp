#include "singerlake/json/template.hpp"

#include <algorithm>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake::json {

Template::Template(std::string_view sample, std::span<const std::string_view> holes,
                   std::size_t depth)
    : depth_(depth), patterns_(holes.size(), {{Token::Kind::any, depth}}) {
  const char* at = sample.data();
  for (const std::string_view hole : holes) {
    ASSERT(at <= hole.data() && hole.data() + hole.size() <= sample.data() + sample.size());
    fixed_.emplace_back(at, hole.data());
    at = hole.data() + hole.size();
  }
  fixed_.emplace_back(at, sample.data() + sample.size());
  learned_ = Matcher(fixed_, patterns_);
}

// Patterns only ever widen, so we start anew now and then. Otherwise one odd value would slow its
// hole down for good.
void Template::learn_from(std::string_view fitted) {
  constexpr std::size_t fits_before_starting_anew = 50'000;
  constexpr std::size_t longest_text_to_learn_from = 16 * kibibyte;
  constexpr std::size_t most_widenings = 32;
  fits_until_learning_ = fits_before_starting_anew;
  if (fitted.size() > longest_text_to_learn_from) return;
  if (!general_) general_ = learned_;
  widenings_left_ = most_widenings;
  for (std::size_t hole = 0; hole < patterns_.size(); ++hole)
    patterns_[hole] = pattern_of(learned_.part(hole), depth_);
  use_patterns_on(fitted);
}

// Returns what fit() does. Each widening makes a new matcher, so after too many we let every hole
// take any value.
std::size_t Template::widen_for(std::string_view text) {
  if (widenings_left_ == 0 || !general_) return 0;
  const std::size_t size = general_->match(text);
  if (size == 0) return 0;
  if (--widenings_left_ == 0) {
    std::ranges::fill(patterns_, Pattern{{Token::Kind::any, depth_}});
  } else {
    for (std::size_t hole = 0; hole < patterns_.size(); ++hole)
      widen(patterns_[hole], general_->part(hole), depth_);
  }
  use_patterns_on(text.substr(0, size));
  return size;
}

// Matching the text again tells the new matcher where its values are.
void Template::use_patterns_on(std::string_view fitted) {
  learned_ = Matcher(fixed_, patterns_);
  const std::size_t size = learned_.match(fitted);
  ASSERT(size == fitted.size());
}

}  // namespace singerlake::json
