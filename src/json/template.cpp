#include "singerlake/json/template.hpp"

#include <algorithm>
#include <cstring>

#include "singerlake/base/assert.hpp"
#include "singerlake/json/check.hpp"

namespace singerlake::json {

Template::Template(std::string_view sample, std::span<const std::string_view> holes,
                   std::size_t depth)
    : depth_(depth), values_(holes.size()) {
  const char* at = sample.data();
  for (const std::string_view hole : holes) {
    ASSERT(at <= hole.data() && hole.data() + hole.size() <= sample.data() + sample.size());
    add_steps({at, hole.data()});
    steps_.back().hole_follows = true;
    at = hole.data() + hole.size();
  }
  add_steps({at, sample.data() + sample.size()});
}

void Template::add_steps(std::string_view fixed) {
  do {
    Step& step = steps_.emplace_back();
    step.size = std::min(fixed.size(), sizeof step.bytes);
    std::memcpy(step.bytes.data(), fixed.data(), step.size);
    std::memset(step.mask.data(), 0xFF, step.size);
    fixed.remove_prefix(step.size);
  } while (!fixed.empty());
}

bool Template::fits(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  // The checker may see the padding, so that it can scan the last values 16 bytes at a time too. A
  // value that runs into the padding leaves `at` past `end`, and the text is refused below.
  Checker checker({at, text.size() + padding});
  std::string_view* value = values_.data();
  for (const Step& step : steps_) {
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), at, sizeof words);
    if ((words[0] & step.mask[0]) != step.bytes[0] || (words[1] & step.mask[1]) != step.bytes[1]) {
      return false;
    }
    at += step.size;
    if (step.hole_follows) {
      const char* const begin = at;
      at = checker.value(begin, depth_);
      if (at == nullptr) return false;
      *value++ = {begin, at};
    }
    if (at > end) return false;
  }
  has_non_finite_number_ = checker.verdict.has_non_finite_number;
  return at == end && !steps_.empty();
}

}  // namespace singerlake::json
