#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/store/store.hpp"

namespace singerlake {

// A reply in XML, such as an error or the answer of STS.
class Xml {
 public:
  explicit Xml(std::string text) : text_(std::move(text)) {}

  // Returns the text of the first element with that name, at any depth. Returns an empty string if
  // there is no such element, or if the reply is not XML.
  std::string text_of(std::string_view element) const;

 private:
  std::string text_;
};

struct S3Object {
  std::string key;
  FileStat stat;
  std::string etag;
};

// A range of an object's stored bytes.
struct ObjectPart {
  std::string bytes;
  bool is_gzip_encoded = false;  // Whether the object has "Content-Encoding: gzip".
};

struct ListPage {
  std::vector<S3Object> objects;
  std::vector<std::string> folders;
  std::string next_token;  // Empty on the last page.
};

// Returns nullopt unless `text` is a whole page of ListObjectsV2 that either is the last or has the
// token of the next. Mistaking a part of the listing for all of it would silently lose chunks.
std::optional<ListPage> parse_list_page(std::string_view text);

}  // namespace singerlake
