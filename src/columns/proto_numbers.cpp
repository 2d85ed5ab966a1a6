#include "singerlake/columns/proto_numbers.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

constexpr std::int64_t numbers_version = 1;

void require_in_numbers(bool holds, const std::string& problem) {
  if (holds) return;
  throw Error(ErrorKind::usage, problem)
      .with_remedy("Restore the file from version control, or correct it");
}

std::vector<ProtoField> fields_from(const Json& list, const std::string& owner) {
  require_in_numbers(list.is_array(), owner + " has no list of fields");
  std::vector<ProtoField> fields;
  std::set<std::int64_t> numbers;
  for (const Json& each : list.items()) {
    ProtoField field{each["number"].as_integer().value_or(0), each["property"].text(),
                     each["name"].text(), each["type"].text(), each["reserved"].is_true()};
    const std::string self = fmt::format("field {} of {}", field.number, owner);
    require_in_numbers(field.number >= 1 && field.number <= ProtoField::highest_number &&
                           !is_reserved_by_protobuf(field.number) && each["property"].is_string() &&
                           is_proto_identifier(field.name) && each["type"].is_string(),
                       self + " lacks a valid number, property, name or type");
    // Two branches that have each added a field merge into this.
    require_in_numbers(numbers.insert(field.number).second, self + " is listed twice");
    if (each.contains("fields")) field.fields = fields_from(each["fields"], self);
    fields.push_back(std::move(field));
  }
  return fields;
}

Json fields_to_json(const std::vector<ProtoField>& fields) {
  Json list = Json::array();
  for (const ProtoField& field : fields) {
    Json& each = list.items().emplace_back(Json::object({{"number", Json::integer(field.number)},
                                                         {"property", Json::string(field.property)},
                                                         {"name", Json::string(field.name)},
                                                         {"type", Json::string(field.type)}}));
    if (field.is_reserved) each.set("reserved", Json::boolean(true));
    if (!field.fields.empty()) each.set("fields", fields_to_json(field.fields));
  }
  return list;
}

}  // namespace

bool is_proto_identifier(std::string_view name) {
  if (name.starts_with('_')) name.remove_prefix(1);
  return !name.empty() && !is_digit(name.front()) && name.front() != '_' &&
         std::ranges::all_of(name, [](char c) { return is_letter_or_digit(c) || c == '_'; });
}

ProtoNumbers read_proto_numbers(std::string_view text) {
  if (trimmed(text).empty()) return {};
  const Json file = Json::parse(text);
  if (file["version"].as_integer() > numbers_version)
    throw Error(ErrorKind::usage, "a later release has written it")
        .with_remedy("Upgrade tap-singerlake");
  if (file["version"].as_integer() != numbers_version || !file["messages"].is_object()) {
    throw Error(ErrorKind::usage, "it is not a record of field numbers")
        .with_remedy("Name a file that this command has written, or one that does not exist yet");
  }
  ProtoNumbers numbers;
  for (const auto& [stream, each] : file["messages"].members()) {
    const std::string self = fmt::format("stream '{}'", excerpt(stream));
    ProtoMessage& message = numbers[stream];
    message = {each["sent_as"].text(), each["name"].text(), {}, fields_from(each["fields"], self)};
    require_in_numbers(is_proto_identifier(message.name), self + " lacks a valid name");
    for (const auto& [from, to] : each["renames"].members()) message.renames[from] = to.text();
  }
  return numbers;
}

std::string write_proto_numbers(const ProtoNumbers& numbers) {
  Json messages = Json::object();
  for (const auto& [stream, message] : numbers) {
    Json renames = Json::object();
    for (const auto& [from, to] : message.renames)
      renames.edit_members().push_back({from, Json::string(to)});
    messages.edit_members().push_back(
        {stream, Json::object({{"sent_as", Json::string(message.sent_as)},
                               {"name", Json::string(message.name)},
                               {"renames", std::move(renames)},
                               {"fields", fields_to_json(message.fields)}})});
  }
  return to_string(Json::object({{"version", Json::integer(numbers_version)},
                                 {"messages", std::move(messages)}}),
                   JsonStyle::pretty) +
         '\n';
}

}  // namespace singerlake
