#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "singerlake/codec/decoder.hpp"

namespace singerlake::bzip2 {

// Undoes bzip2's first step, a run-length coding in which four equal bytes are followed by the
// number of further repeats. It produces its output in pieces, because one block may expand to 46
// MB.
class RunExpander {
 public:
  RunExpander() = default;
  RunExpander(std::string_view text, CodePath path) : rest_(text), path_(path) {}

  // Expands into the front of `into`. Returns the number of bytes, or 0 at the end.
  std::size_t expand(std::span<char> into);

 private:
  void find_next_run();

  std::string_view rest_;
  CodePath path_ = CodePath::portable;
  std::string_view literal_;  // Written first, followed by `repeats_` copies of `repeated_`.
  std::size_t repeats_ = 0;
  char repeated_ = 0;
};

}  // namespace singerlake::bzip2
