#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

// A BATCH message: files of bare records, one to a line.
class Batch {
 public:
  // Returns whether the stream's schema has this top-level property.
  using Declares = std::function<bool(std::string_view property)>;

  // `line` is a checked BATCH. Throws ErrorKind::bad_line unless it lists local JSON Lines files.
  explicit Batch(std::string_view line);

  const std::string& stream() const { return stream_; }
  const std::vector<std::string>& paths() const { return paths_; }

  // Returns the RECORD message for a line of one of the files. It is valid until the next call, and
  // MessageParser::padding readable bytes follow it. Throws ErrorKind::bad_line if the row is not
  // one JSON object, or if it is a whole Singer message and the schema does not declare such
  // records.
  std::string_view message_for(std::string_view row, const Declares& declares);

 private:
  std::string stream_;
  std::vector<std::string> paths_;
  std::string before_row_;
  std::string after_row_;
  bool has_version_ = false;
  std::string message_;
};

}  // namespace singerlake
