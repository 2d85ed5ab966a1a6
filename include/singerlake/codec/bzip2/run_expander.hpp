#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "singerlake/codec/decoder.hpp"

namespace singerlake::bzip2 {

// Undoes bzip2's first step, in which four equal bytes are followed by a count of more. It works
// piece by piece, since one block may expand to 46 MB.
class RunExpander {
 public:
  RunExpander() = default;
  RunExpander(std::string_view text, CodePath path) : rest_(text), path_(path) {}

  // Fills the front of `into` and returns how much. 0 means the end.
  std::size_t expand(std::span<char> into);

 private:
  void find_next_run();

  std::string_view rest_;
  CodePath path_ = CodePath::portable;
  std::string_view literal_;  // Goes out first, then `repeats_` of `repeated_`.
  std::size_t repeats_ = 0;
  char repeated_ = 0;
};

}  // namespace singerlake::bzip2
