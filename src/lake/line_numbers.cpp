#include "singerlake/lake/line_numbers.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "singerlake/base/assert.hpp"

namespace singerlake {

void LineNumberWriter::add(std::uint64_t number) {
  ASSERT(number > last_);
  if (count_ == 0 || number != last_ + 1) {
    if (count_ > 0) text_ += ',' + std::to_string(std::exchange(kept_in_stretch_, 0)) + ',';
    text_ += std::to_string(number - last_ - 1);
  }
  ++kept_in_stretch_;
  ++count_;
  last_ = number;
}

bool LineNumberReader::accepts(std::string_view text) {
  return text.find_first_not_of("0123456789,") == std::string_view::npos;
}

std::uint64_t LineNumberReader::next() {
  while (left_in_stretch_ == 0) {
    last_ += take_count(0);
    left_in_stretch_ = take_count(std::numeric_limits<std::uint64_t>::max());
  }
  --left_in_stretch_;
  return ++last_;
}

std::uint64_t LineNumberReader::take_count(std::uint64_t at_end) {
  std::uint64_t count = at_end;
  const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), count).ptr;
  rest_.remove_prefix(std::min<std::size_t>(end - rest_.data() + 1, rest_.size()));
  return count;
}

}  // namespace singerlake
