#include "singerlake/catalog/discovered_entry.hpp"

#include <algorithm>

#include "singerlake/catalog/fingerprint.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

Json metadata_of(const Json& schema, bool is_automatic) {
  return Json::object({
      {"inclusion", Json::string(is_automatic ? "automatic" : "available")},
      {"selected-by-default", Json::boolean(true)},
      {std::string(schema_fingerprint_key), Json::string(fingerprint_of(own_keywords(schema)))},
  });
}

void add_entry(Json& list, const std::vector<std::string>& breadcrumb, Json metadata) {
  list.items().push_back(
      Json::object({{"breadcrumb", Json::strings(breadcrumb)}, {"metadata", std::move(metadata)}}));
}

void add_properties(Json& list, const Json& schema, const std::vector<std::string>& parent,
                    const std::vector<std::string>& automatic) {
  const Json flat = flatten_schema(schema);
  for (const auto& [name, property] : flat["properties"].members()) {
    std::vector breadcrumb = parent;
    breadcrumb.insert(breadcrumb.end(), {"properties", name});
    add_entry(list, breadcrumb, metadata_of(property, std::ranges::count(automatic, name) > 0));
    add_properties(list, property, breadcrumb, {});
  }
}

}  // namespace

Json catalog_entry(const std::string& stream, Json schema, const std::vector<std::string>& keys,
                   const std::vector<std::string>& also_automatic) {
  // Runners do not follow references. Any `selected` marks in the schema were set by the user of
  // the original tap, and do not apply to this catalog.
  schema = inline_references(schema);
  strip_selection_marks(schema);

  Json own = metadata_of(schema, false);
  own.set("table-key-properties", Json::strings(keys));
  own.set(key_fingerprint_key, Json::string(fingerprint_of(Json::strings(keys))));
  Json metadata = Json::array();
  add_entry(metadata, {}, std::move(own));
  std::vector automatic = keys;
  automatic.insert(automatic.end(), also_automatic.begin(), also_automatic.end());
  add_properties(metadata, schema, {}, automatic);

  return Json::object({{"tap_stream_id", Json::string(stream)},
                       {"stream", Json::string(stream)},
                       {"key_properties", Json::strings(keys)},
                       {"schema", std::move(schema)},
                       {"metadata", std::move(metadata)}});
}

}  // namespace singerlake
