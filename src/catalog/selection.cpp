#include "singerlake/catalog/selection.hpp"

#include <algorithm>
#include <numeric>

#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

class SchemaProjector {
 public:
  SchemaProjector(const std::vector<std::string>& keys, std::vector<std::string>& held_back)
      : keys_(keys), held_back_(held_back) {}

  // `path` is empty, or ends in a dot.
  void project(Json& schema, const Selection& selection, const std::string& path) {
    if (selection.is_whole || !schema.is_object()) return;
    const std::size_t removed_before = removed;
    if (Json* properties = schema.find("properties"))
      project_properties(*properties, selection, path);
    if (Json* required = schema.find("required")) {
      removed += std::erase_if(required->items(), [&](const Json& name) {
        return is_dropped(name.text(), selection, path);
      });
    }
    if (Json* items = schema.find("items"); items != nullptr && !selection.items.empty()) {
      project(*items, selection.items.front(), path);
    }
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
      if (Json* branches = schema.find(keyword)) {
        for (Json& branch : branches->items()) project(branch, selection, path);
      }
    }
    if (removed > removed_before) relax(schema);
  }

  std::size_t removed = 0;

 private:
  bool is_key(const std::string& name, const std::string& path) const {
    return path.empty() && std::ranges::find(keys_, name) != keys_.end();
  }

  bool is_dropped(const std::string& name, const Selection& parent, const std::string& path) const {
    const Selection* property = parent.find(name);
    return !is_key(name, path) &&
           (property != nullptr ? !property->kept : parent.holds_back_unknown);
  }

  void project_properties(Json& properties, const Selection& parent, const std::string& path) {
    for (auto& [name, schema] : properties.edit_members()) {
      const Selection* property = parent.find(name);
      if (property == nullptr && is_dropped(name, parent, path)) held_back_.push_back(path + name);
      if (property != nullptr && !is_key(name, path)) project(schema, *property, path + name + '.');
    }
    removed += properties.erase_if(
        [&](const auto& member) { return is_dropped(member.key, parent, path); });
  }

  // Removes or loosens the keywords that could refuse a record once some of its properties have
  // been dropped.
  static void relax(Json& schema) {
    for (const char* keyword : {"minProperties", "dependencies", "dependentRequired",
                                "dependentSchemas", "if", "then", "else", "uniqueItems"}) {
      schema.erase(keyword);
    }
    if (schema["required"].items().empty()) schema.erase("required");
    if (const Json* branches = schema.find("oneOf")) schema.set("anyOf", *branches);
    schema.erase("oneOf");
  }

  const std::vector<std::string>& keys_;
  std::vector<std::string>& held_back_;
};

}  // namespace

void Selection::index_properties() {
  properties.shrink_to_fit();
  by_name.resize(properties.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::ranges::sort(by_name, {}, [this](std::uint32_t index) {
    return std::string_view(properties[index].name);
  });
}

Json project_schema(const Json& schema, const Selection& selection,
                    const std::vector<std::string>& keys, std::vector<std::string>& held_back) {
  if (selection.is_whole) return schema;
  // Two properties may share a definition, and be selected differently.
  Json result = inline_references(schema);
  SchemaProjector projector(keys, held_back);
  projector.project(result, selection, "");
  return projector.removed > 0 ? result : schema;
}

}  // namespace singerlake
