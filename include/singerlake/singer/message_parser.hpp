#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// Checks whole lines and reads their envelopes. Only one thread may use a parser.
//
// It tries three readers, from the fastest to the slowest. They agree on every line that more than
// one of them accepts.
// 1. RecordTemplate reads a RECORD that has the same keys as the records before it.
// 2. simdjson reads any other ordinary RECORD, in one pass.
// 3. LenientParser reads all other lines, including those that simdjson refuses. It accepts more,
//    and it can say what is wrong with a line.
class MessageParser {
 public:
  // This many readable bytes must follow a line.
  static constexpr std::size_t padding = 64;

  MessageParser();
  ~MessageParser();

  // Throws ErrorKind::bad_line. The result is valid as long as `line`, and until the next call.
  const Envelope& parse(std::string_view line);

 private:
  static constexpr std::size_t least_misfit_limit = 4;

  struct Parsers;
  void make_template_from(std::string_view line);

  std::unique_ptr<Parsers> parsers_;
  Envelope envelope_;
  std::size_t fits_ = 0;  // The number of lines that have fitted the current template.
  std::size_t misfits_in_a_row_ = 0;
  // After this many misfits in a row, we make a new template.
  std::size_t misfit_limit_ = least_misfit_limit;
};

}  // namespace singerlake
