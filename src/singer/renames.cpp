#include "singerlake/singer/renames.hpp"

#include <set>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {
namespace {

using NewNames = decltype(StreamRenames::properties);

std::string renamed(const NewNames& names, const std::string& name) {
  const auto known = names.find(name);
  return known == names.end() ? name : known->second;
}

void rename_in_list(const NewNames& names, Json* list) {
  if (list == nullptr || !list->is_array()) return;
  std::vector<Json> items;
  std::set<std::string> listed;
  for (Json& item : list->items()) {
    if (item.is_string()) item = Json::string(renamed(names, item.text()));
    if (listed.insert(to_string(item)).second) items.push_back(item);
  }
  list->items() = std::move(items);
}

void rename_in_schema(const NewNames& names, Json& schema) {
  rename_in_list(names, schema.find("required"));
  if (Json* properties = schema.find("properties");
      properties != nullptr && properties->is_object()) {
    Json result = Json::object();
    for (const auto& [old_name, property] : properties->members()) {
      const std::string name = renamed(names, old_name);
      std::vector<Widening> ignored;
      result.set(name,
                 result.contains(name) ? merge_schemas(result[name], property, ignored) : property);
    }
    *properties = std::move(result);
  }
  for (auto& [keyword, branches] : schema.edit_members()) {
    if (!is_one_of(keyword, {"allOf", "anyOf", "oneOf"})) continue;
    for (Json& branch : branches.items()) rename_in_schema(names, branch);
  }
}

void rename_in_record(const StreamRenames& renames, std::string_view record, std::string& out) {
  // Maps each new name to the property that took it.
  std::map<std::string_view, std::string> holders;
  std::string scratch;
  const char* copied = record.data();
  for (json::Parts parts(record); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, scratch);
    std::string_view new_name;
    if (const auto rule = renames.properties.find(name); rule != renames.properties.end()) {
      new_name = rule->second;
      out.append(copied, part->quoted_key.data());
      append_json_string(out, new_name);
      copied = part->quoted_key.data() + part->quoted_key.size();
    } else if (const auto taken = renames.new_names.find(name); taken != renames.new_names.end()) {
      new_name = *taken;
    } else {
      continue;
    }
    const std::string& holder = holders.emplace(new_name, name).first->second;
    if (holder == name) continue;
    throw Error(
        LineFlaw::rename_clash,
        fmt::format("the record holds both '{}' and '{}', and the renames setting would give "
                    "them the same name; if they are different properties, change that setting",
                    excerpt(holder), excerpt(name)));
  }
  out.append(copied, record.data() + record.size());
}

StreamRenames read_stream_renames(const std::string& stream, const Json& entry) {
  const auto require = [&](bool holds) {
    if (holds) return;
    throw Error(
        ErrorKind::usage,
        fmt::format(
            R"(renames of '{}' must look like {{"stream": "new", "properties": {{"old": "new"}}}}, but is {})",
            excerpt(stream), excerpt(to_string(entry))));
  };
  const auto name_in = [&](const Json& value) {
    require(value.is_string() && !value.text().empty());
    return value.text();
  };
  require(entry.is_object());
  StreamRenames result;
  for (const auto& [key, value] : entry.members()) {
    require(key == "stream" || (key == "properties" && (value.is_object() || value.is_null())));
    if (key == "stream" && !value.is_null()) result.stream = name_in(value);
    for (const auto& [from, to] : value.members()) result.properties[from] = name_in(to);
  }
  for (const auto& [from, to] : result.properties) result.new_names.insert(to);
  return result;
}

}  // namespace

void StreamRenames::apply_to_schema(Json& message) const {
  if (stream) message.set("stream", Json::string(*stream));
  if (properties.empty()) return;
  rename_in_list(properties, message.find("key_properties"));
  rename_in_list(properties, message.find("bookmark_properties"));
  // Inline references first, because a $ref may point to the properties or to one of them.
  Json schema = inline_references(message["schema"]);
  rename_in_schema(properties, schema);
  message.set("schema", std::move(schema));
}

void StreamRenames::apply_to_line(std::string_view line, std::string& out) const {
  out.clear();
  splice_members(out, line, [&](std::string_view key, std::string_view value) {
    if (key == "stream" && stream) {
      append_json_string(out, *stream);
      return true;
    }
    if (key != "record" || properties.empty() || !value.starts_with('{')) return false;
    rename_in_record(*this, value, out);
    return true;
  });
}

Renames::Renames(const Json& setting) {
  for (const auto& [stream, entry] : setting.members())
    streams_[stream] = read_stream_renames(stream, entry);
}

const StreamRenames* Renames::find(std::string_view stream) const {
  const auto known = streams_.find(stream);
  return known == streams_.end() ? nullptr : &known->second;
}

std::string Renames::output_name(const std::string& stream) const {
  const StreamRenames* own = find(stream);
  return own == nullptr ? stream : own->stream.value_or(stream);
}

std::string Renames::output_name(std::string_view stream, const std::string& property) const {
  const StreamRenames* own = find(stream);
  return own == nullptr ? property : renamed(own->properties, property);
}

}  // namespace singerlake
