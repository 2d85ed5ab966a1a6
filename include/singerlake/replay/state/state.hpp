#pragma once

#include <map>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake {

// The bookmarks of all streams, including the streams that this run does not replay.
class State {
 public:
  State() = default;
  // Reads a state file in any of the forms that runners and targets leave: empty, a bare
  // {"bookmarks": ...}, the same wrapped in a member such as "value", or a log of states whose last
  // line counts. Throws ErrorKind::usage.
  static State parse(std::string_view text);

  // Bookmarks are kept as JSON text, because most are sent many times without a change.
  const std::map<std::string, std::string>& bookmarks() const { return bookmarks_; }
  void set(const std::string& stream, const Json& bookmark);
  void erase(const std::string& stream) { bookmarks_.erase(stream); }

  std::string value() const;
  // Returns a whole STATE message, without a newline.
  std::string line() const { return R"({"type":"STATE","value":)" + value() + '}'; }

  friend bool operator==(const State&, const State&) = default;

 private:
  std::map<std::string, std::string> bookmarks_;
};

}  // namespace singerlake
