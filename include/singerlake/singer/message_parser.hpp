#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// Checks whole lines and reads their envelopes. For one thread.
//
// An ordinary RECORD takes one pass of simdjson. Every other line, and any that simdjson refuses,
// gets a second look that is slower, more lenient, and can say what is wrong.
class MessageParser {
 public:
  // This many readable bytes must follow a line.
  static constexpr std::size_t padding = 64;

  MessageParser();
  ~MessageParser();

  // Throws ErrorKind::bad_line. The result is valid as long as `line`, and until the next call.
  const Envelope& parse(std::string_view line);

 private:
  struct Parsers;

  std::unique_ptr<Parsers> parsers_;
  Envelope envelope_;
};

}  // namespace singerlake
