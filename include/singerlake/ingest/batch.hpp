#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/json/value.hpp"

namespace singerlake {

// A BATCH message: files of bare records, one to a line.
class Batch {
 public:
  // `line` is a checked BATCH. Throws ErrorKind::bad_line unless it lists local JSON Lines files.
  explicit Batch(std::string_view line);

  const std::string& stream() const { return stream_; }
  const std::vector<std::string>& paths() const { return paths_; }

  // The RECORD message for a line of one of the files. It is not checked, but for the row being
  // one value. Valid until the next call, and followed by MessageParser::padding readable bytes.
  // Throws ErrorKind::bad_line if the row is a whole Singer message, unless the stream's `schema`,
  // which may be null, says that its records look so.
  std::string_view message_for(std::string_view row, const Json* schema);

 private:
  std::string stream_;
  std::vector<std::string> paths_;
  std::string before_row_;
  std::string after_row_;
  bool has_version_ = false;
  std::string message_;
};

}  // namespace singerlake
