#include "singerlake/catalog/reconcile.hpp"

#include <algorithm>
#include <set>

#include "singerlake/catalog/fingerprint.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

std::string dotted(const PropertyPath& path) {
  std::string text;
  for (const std::string& name : path) text.append(text.empty() ? "" : ".").append(name);
  return text;
}

// Returns whether the edited schema, `written`, accepts everything that `stored` does, so that
// merging the two would not loosen it.
bool fits(const Json& written, const Json& stored) {
  const Json edited = flatten_schema(written);
  std::vector<Widening> ignored;
  const Json merged = merge_schemas(edited, flatten_schema(stored), ignored);
  return std::ranges::all_of(edited.members(), [&](const Json::Member& member) {
    if (is_annotation(member.key) || member.key.starts_with("x-")) return true;
    if (member.key != "type") return merged[member.key] == member.value;
    const TypeSet before(edited);
    const TypeSet after(merged);
    return before.same_apart_from_null(after) && before.admits("null") == after.admits("null");
  });
}

// The items of an array have no fingerprints of their own, so an edit within them counts for the
// whole array. Properties that the lake has added there since must still be declared.
void adopt_new_properties(Json& edited, const Json& merged) {
  if (Json* items = edited.find("items")) adopt_new_properties(*items, merged["items"]);
  Json* properties = edited.find("properties");
  if (properties == nullptr || !properties->is_object()) return;
  for (const auto& [name, property] : merged["properties"].members()) {
    if (!properties->contains(name)) properties->set(name, property);
    adopt_new_properties(*properties->find(name), property);
  }
}

class Overlay {
 public:
  Overlay(const CatalogStream& stream, ReconciledSchema& result)
      : stream_(stream), result_(result) {}

  // `listed` is the catalog's schema and `stored` is the lake's. `stored` is a JSON null if the
  // lake lacks the property.
  void apply(Json& merged, const Json& listed, const Json& stored) {
    if (stream_.edited.contains(path_)) impose(merged, listed, stored);
    for (const auto& [name, property] : listed["properties"].members()) {
      if (!merged["properties"].is_object()) merged.set("properties", Json::object());
      Json& properties = *merged.find("properties");
      path_.push_back(name);
      if (!properties.contains(name)) properties.set(name, property);
      apply(*properties.find(name), property, stored["properties"][name]);
      path_.pop_back();
    }
  }

  // Returns whether apply() has imposed an edit on the property, or on an array that it lies in.
  bool has_imposed_on(const std::string& property) const {
    for (std::size_t end = 0; (end = property.find("[]", end)) != std::string::npos; ++end) {
      if (imposed_.contains(property.substr(0, end))) return true;
    }
    return imposed_.contains(property);
  }

 private:
  void impose(Json& merged, const Json& listed, const Json& stored) {
    Json own = own_keywords(listed);
    adopt_new_properties(own, merged);
    const std::string name = dotted(path_);
    if (!stored.is_null() && !fits(own, own_keywords(stored))) {
      result_.misfits.push_back(path_.empty() ? "the record" : name);
    }
    imposed_.insert(name);
    if (listed.contains("properties") && merged.contains("properties")) {
      own.set("properties", merged["properties"]);
    }
    merged = std::move(own);
  }

  const CatalogStream& stream_;
  ReconciledSchema& result_;
  PropertyPath path_;
  std::set<std::string> imposed_;
};

// A runner may round numbers when it saves a catalog. If a property differs from the lake's only in
// that way, this restores the lake's exact numbers.
Json respelled_as(const Json& stored, Json listed) {
  const Json written = listed["properties"];
  Json properties = written;
  for (const auto& [name, property] : written.members()) {
    const Json* original = stored["properties"].find(name);
    if (original != nullptr && *original != property &&
        fingerprint_of(*original) == fingerprint_of(property))
      properties.set(name, *original);
  }
  listed.set("properties", std::move(properties));
  return listed;
}

}  // namespace

ReconciledSchema reconcile(const Json& lake_schema, const CatalogStream& stream) {
  if (stream.schema.is_null()) return {lake_schema};
  Json stored = inline_references(lake_schema);
  strip_selection_marks(stored);
  const Json listed = respelled_as(stored, stream.schema);
  if (listed == stored) return {lake_schema};

  ReconciledSchema result;
  result.schema = merge_schemas(listed, stored, result.widenings);
  Overlay overlay(stream, result);
  overlay.apply(result.schema, listed, stored);
  std::erase_if(result.widenings, [&](const Widening& widening) {
    return !widening.older_changed || overlay.has_imposed_on(widening.property);
  });
  return result;
}

}  // namespace singerlake
