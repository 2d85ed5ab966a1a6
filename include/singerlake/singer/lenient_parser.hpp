#pragma once

#include <string>
#include <string_view>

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

}  // namespace singerlake
