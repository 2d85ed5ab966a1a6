#include "singerlake/schema/added_properties.hpp"

#include "singerlake/schema/refs.hpp"

namespace singerlake {

void add_properties(Json& schema, const Json& properties) {
  if (schema.contains("$ref")) schema = inline_references(schema);
  Json all = schema["properties"].is_object() ? schema["properties"] : Json::object();
  for (const auto& [name, property] : properties.members()) all.set(name, property);
  schema.set("properties", std::move(all));
  schema.erase("maxProperties");
}

}  // namespace singerlake
