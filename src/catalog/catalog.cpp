#include "singerlake/catalog/catalog.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/catalog/fingerprint.hpp"
#include "singerlake/catalog/ignored_edits.hpp"
#include "singerlake/json/list_splitter.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// Returns the value of the first of `marks` that is not null. Throws if that is neither true nor
// false.
std::optional<bool> first_mark(std::initializer_list<const Json*> marks) {
  for (const Json* mark : marks) {
    if (mark->is_null()) continue;
    if (is_one_of(to_lower(mark->text()), {"true", "false"}))
      return to_lower(mark->text()) == "true";
    throw Error(ErrorKind::usage,
                "selected must be true or false, but is " + excerpt(to_string(*mark)));
  }
  return std::nullopt;
}

// The metadata of a stream, arranged as a tree that mirrors its properties.
struct MetadataTree {
  Json values;
  std::map<std::string, MetadataTree> properties;
  std::vector<MetadataTree> items;  // Has at most one element.

  // A breadcrumb is read in pairs, since a property may itself be called "properties".
  void add(const Json& entry) {
    const auto steps = entry["breadcrumb"].as_strings();
    if (!steps || !entry["metadata"].is_object()) {
      throw Error(ErrorKind::usage,
                  "each metadata entry needs a breadcrumb list and a metadata "
                  "object: " +
                      excerpt(to_string(entry)));
    }
    MetadataTree* node = this;
    for (std::size_t i = 0; i < steps->size(); ++i) {
      if ((*steps)[i] == "items") {
        node->items.resize(1);
        node = node->items.data();
      } else if ((*steps)[i] == "properties" && i + 1 < steps->size() && i < 2000) {
        node = &node->properties[(*steps)[++i]];
      } else if (first_mark({&entry["metadata"]["selected"]}) == false && i == 0) {
        throw Error(ErrorKind::usage,
                    R"(a breadcrumb must read ["properties", name, ...], but is )" +
                        excerpt(to_string(entry["breadcrumb"])));
      } else {
        return;
      }
    }
    if (node->values.is_null()) node->values = Json::object();
    for (const auto& [key, value] : entry["metadata"].members()) node->values.set(key, value);
  }

  const MetadataTree& of(const std::string& property) const {
    static const MetadataTree none;
    const auto known = properties.find(property);
    return known == properties.end() ? none : known->second;
  }
};

class SelectionReader {
 public:
  Selection read(const Json& schema, const MetadataTree& metadata) {
    Selection root = read_within(schema, metadata);
    settle(root, schema);
    return root;
  }

 private:
  // Until settle() has run, `holds_back_unknown` means only that the catalog lists this object's
  // properties.
  Selection read_within(const Json& written, const MetadataTree& metadata) {
    const Json schema = flatten_schema(written);
    Selection selection{.holds_back_unknown = !schema["properties"].members().empty()};
    const auto add = [&](const std::string& name, const Json& property) {
      Selection& added =
          selection.properties.emplace_back(read_within(property, metadata.of(name)));
      added.name = name;
      added.quoted_name = to_string(Json::string(name));
      added.kept = is_kept(property, metadata.of(name).values);
      added.is_deselected =
          equals_ignoring_case(metadata.of(name).values["selected"].text(), "false");
    };
    for (const auto& [name, property] : schema["properties"].members()) add(name, property);
    for (const auto& [name, described] : metadata.properties) {
      if (!schema["properties"].contains(name)) add(name, Json());
      // Metadata counts as a list of the known properties only if it selects one. Entries that only
      // deselect say nothing about the other properties.
      selection.holds_back_unknown |= first_mark({&described.values["selected"]}) == true;
    }

    if (schema["items"].is_object() || !metadata.items.empty()) {
      selection.items.push_back(read_within(
          schema["items"], metadata.items.empty() ? MetadataTree() : metadata.items[0]));
    }
    return selection;
  }

  bool is_kept(const Json& schema, const Json& metadata) {
    const std::string inclusion =
        to_lower((metadata.contains("inclusion") ? metadata : schema)["inclusion"].text());
    if (inclusion == "automatic" || inclusion == "unsupported") return inclusion == "automatic";
    const bool selected =
        first_mark({&metadata["selected"], &schema["selected"], &metadata["selected-by-default"]})
            .value_or(true);
    anything_deselected_ |= !selected;
    return selected;
  }

  void settle(Selection& selection, const Json& written) const {
    const Json schema = flatten_schema(written);
    selection.holds_back_unknown &= anything_deselected_;
    selection.is_whole = !selection.holds_back_unknown;
    const auto settle_child = [&](Selection& child, const Json& own) {
      settle(child, own);
      selection.is_whole &= child.kept && child.is_whole;
    };
    for (Selection& child : selection.properties)
      settle_child(child, schema["properties"][child.name]);
    for (Selection& child : selection.items) settle_child(child, schema["items"]);
    // These say nothing that their absence does not, and a large catalog has little else.
    std::erase_if(selection.properties, [&](const Selection& child) {
      return selection.is_whole && !child.is_deselected && child.properties.empty() &&
             child.items.empty() && schema["properties"].contains(child.name);
    });
    selection.index_properties();
  }

  bool anything_deselected_ = false;
};

void find_edits(const Json& schema, const MetadataTree& metadata, PropertyPath& path,
                std::set<PropertyPath>& edited) {
  if (metadata.values[schema_fingerprint_key].text() != fingerprint_of(own_keywords(schema))) {
    edited.insert(path);
  }
  for (const auto& [name, property] : schema["properties"].members()) {
    path.push_back(name);
    find_edits(property, metadata.of(name), path, edited);
    path.pop_back();
  }
}

// A catalog has two places for the key, and a user may edit either.
std::optional<std::vector<std::string>> edited_keys(const Json& entry, const Json& metadata) {
  for (const Json* keys : {&metadata["table-key-properties"], &entry["key_properties"]}) {
    if (keys->is_null()) continue;
    std::vector<std::string> names = key_names_in(*keys);
    if (fingerprint_of(Json::strings(names)) != metadata[key_fingerprint_key].text()) return names;
  }
  return std::nullopt;
}

CatalogStream read_stream(const Json& entry, const std::string& name) {
  MetadataTree metadata;
  for (const Json& item : entry["metadata"].items()) metadata.add(item);
  const Json& own = metadata.values;

  CatalogStream stream{.name = name, .schema = inline_references(entry["schema"])};
  stream.wanted_name =
      entry[entry["stream_alias"].text().empty() ? "stream" : "stream_alias"].text();
  stream.selected = to_lower(own["inclusion"].text()) != "unsupported" &&
                    first_mark({&own["selected"], &entry["selected"], &entry["schema"]["selected"],
                                &own["selected-by-default"]})
                        .value_or(false);
  const Json& method =
      own.contains("replication-method") ? own["replication-method"] : entry["replication_method"];
  stream.is_full_table = equals_ignoring_case(method.text(), "FULL_TABLE");
  stream.selection = SelectionReader().read(stream.schema, metadata);
  stream.edited_keys = edited_keys(entry, own);

  strip_selection_marks(stream.schema);
  if (!stream.schema.contains("properties")) {
    stream.schema = Json();
    return stream;
  }
  PropertyPath path;
  find_edits(stream.schema, metadata, path, stream.edited);
  return stream;
}

}  // namespace

Catalog::Catalog(const PieceReader& read) {
  std::map<std::string, std::size_t, std::less<>> by_stream;
  json::ListSplitter entries("streams", [&](const Json& entry) {
    if (entry["stream"].is_string()) by_stream.emplace(entry["stream"].text(), streams_.size());
    add(entry);
  });
  read([&](std::string_view piece) { entries.add(piece); });
  if (!entries.finish()) {
    throw Error(ErrorKind::usage, R"(it has no "streams" list)")
        .with_remedy("Make one with --discover");
  }
  // Also find entries by `stream`. If the catalog comes from the tap that filled the lake, the
  // messages carry that name and not the tap_stream_id.
  index_of_.merge(by_stream);
}

void Catalog::add(const Json& entry) {
  const Json& name = entry["tap_stream_id"].is_string() ? entry["tap_stream_id"] : entry["stream"];
  if (!name.is_string()) throw Error(ErrorKind::usage, "a stream has no tap_stream_id");
  if (!index_of_.insert_or_assign(name.text(), streams_.size()).second) {
    warnings_.push_back(
        fmt::format("the catalog lists stream '{}' more than once, and only the last entry "
                    "counts; remove the others",
                    name.text()));
  }
  try {
    streams_.push_back(read_stream(entry, name.text()));
  } catch (const Error& error) {
    throw Error(ErrorKind::usage, error.what()).at({fmt::format("stream '{}'", name.text())});
  }
  for (const std::string& edit : ignored_parts_of(entry, streams_.back()))
    warnings_.push_back(fmt::format("the catalog's entry for stream '{}' {}", name.text(), edit));
}

const CatalogStream* Catalog::find(std::string_view stream) const {
  const auto known = index_of_.find(stream);
  return known == index_of_.end() ? nullptr : &streams_[known->second];
}

}  // namespace singerlake
