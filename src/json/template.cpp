#include "singerlake/json/template.hpp"

#include <utility>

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
std::size_t Template::fit_and_learn(std::string_view text, std::size_t learned_size) {
  constexpr std::size_t fits_before_starting_anew = 50'000;
  constexpr std::size_t longest_text_to_learn_from = 16 * kibibyte;
  if (learned_size > 0) {
    fits_until_learning_ = fits_before_starting_anew;
    if (learned_size > longest_text_to_learn_from) return learned_size;
    if (!std::exchange(has_learned_, true)) general_ = std::move(learned_);
  }
  const bool starts_anew = learned_size > 0;
  const std::size_t size = general_.match(text);
  if (size == 0) return 0;
  for (std::size_t hole = 0; hole < patterns_.size(); ++hole) {
    if (starts_anew) {
      patterns_[hole] = pattern_of(general_.part(hole), depth_);
    } else {
      widen(patterns_[hole], general_.part(hole), depth_);
    }
  }
  learned_ = Matcher(fixed_, patterns_);
  learned_size = learned_.match(text);
  ASSERT(learned_size == size);
  return size;
}

}  // namespace singerlake::json
