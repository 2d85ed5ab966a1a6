#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "singerlake/json/value.hpp"

namespace singerlake::json {

// Parses a large document that arrives in pieces, and of which one list is nearly all. It hands
// over each object of that list as soon as it is complete, so the whole text is never in memory.
class ListSplitter {
 public:
  // The list is the member `key` of the top-level object.
  ListSplitter(std::string_view key, std::function<void(const Json& item)> take)
      : key_(key), take_(std::move(take)) {}

  // These throw ErrorKind::usage, as Json::parse does.
  void add(std::string_view piece);
  // Hands over the list's other items too. Returns whether the document has the list.
  bool finish();

 private:
  void end_item();

  std::string key_;
  std::function<void(const Json&)> take_;
  // The text so far. An item that has been handed over is left as {}, with white space inside that
  // keeps the lines and columns of what follows.
  std::string text_;
  std::size_t items_taken_ = 0;
  std::size_t depth_ = 0;
  std::size_t string_start_ = 0;
  std::size_t item_start_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_under_key_ = false;
  bool is_in_list_ = false;
};

}  // namespace singerlake::json
