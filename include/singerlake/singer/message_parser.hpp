#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// Checks whole lines and reads their envelopes. For one thread.
//
// A RECORD with the same keys as those before it is read through a template. Any other ordinary
// RECORD takes one pass of simdjson. Every other line, and any that simdjson refuses, gets a second
// look that is slower, more lenient, and can say what is wrong. All three give the same answers.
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
  std::size_t fits_ = 0;  // Of the present template.
  std::size_t misfits_in_a_row_ = 0;
  std::size_t misfit_limit_ = least_misfit_limit;  // This many get a new template.
};

}  // namespace singerlake
