#pragma once

#include <map>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The bookmarks of all streams, those that this run does not touch included.
class State {
 public:
  State() = default;
  // Reads a state file in any of the forms that runners and targets leave: empty, bare, wrapped,
  // or a log of states whose last line counts. Throws ErrorKind::usage.
  static State parse(std::string_view text);

  // Each as JSON text, since most go out unchanged many times.
  const std::map<std::string, std::string>& bookmarks() const { return bookmarks_; }
  void set(const std::string& stream, const Json& bookmark);

  std::string value() const;
  // A whole STATE message.
  std::string line() const { return R"({"type":"STATE","value":)" + value() + '}'; }

 private:
  std::map<std::string, std::string> bookmarks_;
};

}  // namespace singerlake
