#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "singerlake/singer/envelope.hpp"
#include "singerlake/singer/record_template.hpp"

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

  // Reads the RECORD at the start of `text`, if both it and the line before fit the template, so
  // that nobody has to search for the line's end first. Returns the RECORD's size, or 0.
  std::size_t parse_fitting(std::string_view text) {
    const std::size_t size = fitted_last_ ? template_.read(text) : 0;
    fits_ += size > 0 ? 1 : 0;
    return size;
  }
  // Returns the envelope of the RECORD that parse_fitting() has just read.
  const Envelope& fitting_envelope() const { return template_.envelope(); }

 private:
  static constexpr std::size_t least_misfit_limit = 4;

  struct Parsers;
  void make_template_from(std::string_view line);

  std::unique_ptr<Parsers> parsers_;
  Envelope envelope_;
  RecordTemplate template_;
  bool fitted_last_ = false;
  std::size_t fits_ = 0;  // The number of lines that have fitted the current template.
  std::size_t misfits_in_a_row_ = 0;
  // After this many misfits in a row, we make a new template.
  std::size_t misfit_limit_ = least_misfit_limit;
};

}  // namespace singerlake
