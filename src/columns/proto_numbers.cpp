#include "singerlake/columns/proto_numbers.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/check.hpp"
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

ProtoMessage message_from(const Json& stored, const std::string& stream) {
  const std::string self = fmt::format("stream '{}'", excerpt(stream));
  ProtoMessage message{
      stored["sent_as"].text(), stored["name"].text(), {}, fields_from(stored["fields"], self)};
  require_in_numbers(is_proto_identifier(message.name), self + " lacks a valid name");
  for (const auto& [from, to] : stored["renames"].members()) message.renames[from] = to.text();
  return message;
}

Json message_to_json(const ProtoMessage& message) {
  Json renames = Json::object();
  for (const auto& [from, to] : message.renames) renames.set(from, Json::string(to));
  return Json::object({{"sent_as", Json::string(message.sent_as)},
                       {"name", Json::string(message.name)},
                       {"renames", std::move(renames)},
                       {"fields", fields_to_json(message.fields)}});
}

}  // namespace

bool is_proto_identifier(std::string_view name) {
  if (name.starts_with('_')) name.remove_prefix(1);
  return !name.empty() && !is_digit(name.front()) && name.front() != '_' &&
         std::ranges::all_of(name, [](char c) { return is_letter_or_digit(c) || c == '_'; });
}

// The file is read and written one message at a time, since a Json takes several times the memory
// of its text.
ProtoNumbers read_proto_numbers(std::string_view text) {
  if (trimmed(text).empty()) return {};
  json::require_valid(text);
  text = json::skip_space(text);
  const auto member = [&](std::string_view name) {
    return text.starts_with('{') ? json::find_member(text, name) : std::string_view();
  };
  const std::string_view spelled = member("version");
  const auto version = spelled.empty() ? std::nullopt : Json::from_checked(spelled).as_integer();
  if (version > numbers_version)
    throw Error(ErrorKind::usage, "a later release has written it")
        .with_remedy("Upgrade tap-singerlake");
  const std::string_view messages = member("messages");
  if (version != numbers_version || !messages.starts_with('{')) {
    throw Error(ErrorKind::usage, "it is not a record of field numbers")
        .with_remedy("Name a file that this command has written, or one that does not exist yet");
  }
  ProtoNumbers numbers;
  std::string scratch;
  for (json::Parts parts(messages); const auto part = parts.next();) {
    const std::string stream(json::unquote(part->quoted_key, scratch));
    numbers[stream] = message_from(Json::from_checked(part->value), stream);
  }
  return numbers;
}

std::string write_proto_numbers(const ProtoNumbers& numbers) {
  std::string text = fmt::format("{{\n  \"version\": {},\n  \"messages\": {{", numbers_version);
  for (const auto& [stream, message] : numbers) {
    text += fmt::format("{}\n    {}: {}", text.ends_with('{') ? "" : ",",
                        to_string(Json::string(stream), JsonStyle::pretty),
                        to_indented_string(message_to_json(message), 2));
  }
  text += numbers.empty() ? "}\n}\n" : "\n  }\n}\n";
  return text;
}

}  // namespace singerlake
