#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/store/store.hpp"

namespace singerlake {

// The replies that come as XML.

class Xml {
 public:
  explicit Xml(std::string text) : text_(std::move(text)) {}

  // Of the first element with that name, at any depth. Empty if there is none, or no XML at all.
  std::string text_of(std::string_view element) const;

 private:
  std::string text_;
};

struct S3Object {
  std::string key;
  FileFacts facts;
  std::string etag;
};

struct ListPage {
  std::vector<S3Object> objects;
  std::vector<std::string> folders;
  std::string next_token;  // Empty on the last page.
};

// Nothing unless `text` is a whole page of ListObjectsV2 that says how to go on, since taking a
// part of the listing for all of it would lose chunks in silence.
std::optional<ListPage> parse_list_page(std::string_view text);

}  // namespace singerlake
