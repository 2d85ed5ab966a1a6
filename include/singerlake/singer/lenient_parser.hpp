#pragma once

#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// Parses any Singer message. This parser alone decides that a line is bad. The other parsers in
// MessageParser are only fast paths for ordinary records.
class LenientParser {
 public:
  // Throws ErrorKind::bad_line. The result is valid as long as `line`, and until the next call.
  Envelope parse(std::string_view line);

 private:
  std::string type_;
  std::string stream_;
  std::string time_;
};

// Throws ErrorKind::bad_line unless `line` is one JSON object. Returns whether it holds NaN or
// Infinity.
bool check_is_object(std::string_view line);

// Returns the error for a RECORD that comes before its stream's SCHEMA. A parser sees one line at a
// time, so its caller must detect this.
Error record_before_schema(const Envelope& envelope);

}  // namespace singerlake
