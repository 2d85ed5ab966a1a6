#pragma once

#include <string>
#include <string_view>

#include "singerlake/base/error.hpp"
#include "singerlake/singer/envelope.hpp"

namespace singerlake {

// Reads any Singer message. It has the last word on what a bad line is; MessageParser only
// shortens the way for ordinary records.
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

// The one bad line that no parser can see on its own.
Error record_before_schema(const Envelope& envelope);

}  // namespace singerlake
