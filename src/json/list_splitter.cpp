#include "singerlake/json/list_splitter.hpp"

#include <algorithm>
#include <utility>

#include "singerlake/json/check.hpp"

namespace singerlake::json {

void ListSplitter::add(std::string_view piece) {
  for (const char c : piece) {
    text_ += c;
    if (is_in_string_) {
      if (std::exchange(is_escaped_, c == '\\' && !is_escaped_) || c != '"') continue;
      is_in_string_ = false;
      if (depth_ == 1) is_under_key_ = text_.substr(string_start_) == key_ + '"';
    } else if (c == '"') {
      is_in_string_ = true;
      string_start_ = text_.size();
    } else if (c == '{' || c == '[') {
      if (++depth_ == 2) is_in_list_ = is_under_key_ && c == '[';
      if (depth_ == 3) item_start_ = text_.size() - 1;
    } else if ((c == '}' || c == ']') && depth_ > 0) {
      if (--depth_ == 2 && is_in_list_ && c == '}') end_item();
    }
  }
}

void ListSplitter::end_item() {
  const std::string_view item = std::string_view(text_).substr(item_start_);
  if (check(item).flaw) Json::parse(text_);  // It throws the first flaw, with its place.
  take_(Json::from_checked(item));
  ++items_taken_;
  const std::size_t lines = std::ranges::count(item, '\n');
  // The limit miscounts columns after a long item, but keeps a document of one line small.
  const std::size_t columns =
      std::min<std::size_t>(item.size() - (lines > 0 ? item.rfind('\n') + 2 : 2), 4096);
  text_.resize(item_start_ + 1);
  text_.append(lines, '\n').append(columns, ' ') += '}';
}

bool ListSplitter::finish() {
  const Json document = Json::parse(text_);
  for (const Json& item : document[key_].items()) {
    if (items_taken_ > 0 && item == Json::object()) {
      --items_taken_;
    } else {
      take_(item);
    }
  }
  return document[key_].is_array();
}

}  // namespace singerlake::json
