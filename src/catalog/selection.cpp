#include "singerlake/catalog/selection.hpp"

#include <algorithm>

#include "singerlake/schema/refs.hpp"

namespace singerlake {
namespace {

class SchemaCutter {
 public:
  SchemaCutter(const std::vector<std::string>& keys, std::vector<std::string>& held_back)
      : keys_(keys), held_back_(held_back) {}

  // `path` is empty, or ends in a dot.
  void cut(Json& schema, const Selection& selection, const std::string& path) {
    if (selection.is_whole || !schema.is_object()) return;
    const std::size_t cuts_before = cuts;
    if (Json* properties = schema.find("properties")) cut_properties(*properties, selection, path);
    if (Json* required = schema.find("required")) {
      cuts += std::erase_if(required->items(),
                            [&](const Json& name) { return goes(name.text(), selection, path); });
    }
    if (Json* items = schema.find("items"); items != nullptr && !selection.items.empty()) {
      cut(*items, selection.items.front(), path);
    }
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
      if (Json* branches = schema.find(keyword)) {
        for (Json& branch : branches->items()) cut(branch, selection, path);
      }
    }
    if (cuts > cuts_before) relax(schema);
  }

  std::size_t cuts = 0;

 private:
  bool is_key(const std::string& name, const std::string& path) const {
    return path.empty() && std::ranges::find(keys_, name) != keys_.end();
  }

  bool goes(const std::string& name, const Selection& parent, const std::string& path) const {
    const Selection* property = parent.find(name);
    return !is_key(name, path) &&
           (property != nullptr ? !property->kept : parent.holds_back_unknown);
  }

  void cut_properties(Json& properties, const Selection& parent, const std::string& path) {
    for (auto& [name, schema] : properties.members()) {
      const Selection* property = parent.find(name);
      if (property == nullptr && goes(name, parent, path)) held_back_.push_back(path + name);
      if (property != nullptr && !is_key(name, path)) cut(schema, *property, path + name + '.');
    }
    cuts += std::erase_if(properties.members(),
                          [&](const auto& member) { return goes(member.key, parent, path); });
  }

  // These could refuse a record for lacking what was cut.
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

Json cut_schema(const Json& schema, const Selection& selection,
                const std::vector<std::string>& keys, std::vector<std::string>& held_back) {
  if (selection.is_whole) return schema;
  // Two properties may share a definition, and be selected differently.
  Json result = inline_references(schema);
  SchemaCutter cutter(keys, held_back);
  cutter.cut(result, selection, "");
  return cutter.cuts > 0 ? result : schema;
}

}  // namespace singerlake
