#include "singerlake/s3/xml.hpp"

#include <algorithm>

#include <pugixml.hpp>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"

namespace singerlake {

std::string Xml::text_of(std::string_view element) const {
  pugi::xml_document document;
  document.load_buffer(text_.data(), text_.size());
  return document.find_node([&](pugi::xml_node node) { return node.name() == element; })
      .child_value();
}

std::optional<ListPage> parse_list_page(std::string_view text) {
  pugi::xml_document document;
  if (!document.load_buffer(text.data(), text.size())) return std::nullopt;
  const pugi::xml_node result = document.child("ListBucketResult");

  ListPage page;
  const std::string_view is_truncated = result.child_value("IsTruncated");
  if (is_truncated != "false") page.next_token = result.child_value("NextContinuationToken");
  if (is_truncated != "false" && page.next_token.empty()) return std::nullopt;

  // Some stores ignore our request to encode the keys. No store encodes the continuation token.
  const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
  const auto key_in = [&](pugi::xml_node node, const char* element) {
    std::string key = node.child_value(element);
    if (!is_encoded) return key;
    std::ranges::replace(key, '+', ' ');
    return percent_decode(key);
  };
  for (const pugi::xml_node node : result.children("Contents")) {
    const auto modified = parse_time(node.child_value("LastModified"), TimeZone());
    if (!modified || !is_all_digits(node.child_value("Size")) || !node.child("Key"))
      return std::nullopt;
    page.objects.push_back({key_in(node, "Key"),
                            {node.child("Size").text().as_ullong(), modified->instant},
                            node.child_value("ETag")});
  }
  for (const pugi::xml_node node : result.children("CommonPrefixes")) {
    page.folders.push_back(key_in(node, "Prefix"));
  }
  return page;
}

}  // namespace singerlake
