#include "singerlake/columns/proto_definition.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/proto_fields.hpp"

namespace singerlake {
namespace {

std::string proto_string(std::string_view text) {
  const bool is_printable = printable(text) == text;
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') literal += '\\';
    literal += is_printable || (byte >= ' ' && byte <= '~')
                   ? std::string(1, static_cast<char>(byte))
                   : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

// Protobuf refuses these as a json_name. In its JSON, a name in brackets is an extension.
bool can_be_json_name(std::string_view name) {
  return !name.empty() && name.find('\0') == std::string_view::npos && !has_surrogate(name) &&
         !(name.starts_with('[') && name.ends_with(']'));
}

class ProtoPrinter {
 public:
  void print_comment(std::string_view comment) {
    if (trimmed(comment).empty()) return;
    for (const std::string_view part : split(trimmed(comment), '\n'))
      print_line(trimmed(part).empty() ? "//" : "// " + printable(trimmed(part)));
  }

  void print_message(const std::string& name, const std::vector<ProtoField>& fields) {
    print_line("message " + name + " {");
    ++depth_;
    // A message's name must differ from those of the fields beside it, which are in lower case.
    for (const ProtoField& field : fields) {
      if (!field.is_reserved && field.type.ends_with("message"))
        print_message(pascal_case(field.name), field.fields);
    }
    for (const ProtoField& field : fields) print_field(field);
    --depth_;
    print_line("}");
  }

  std::string text;
  std::set<std::string> imports;

 private:
  void print_field(const ProtoField& field) {
    if (field.is_reserved)
      return print_line(
          fmt::format("reserved {};  // {} {}", field.number, printable(field.type), field.name));
    const bool is_repeated = field.type.starts_with("repeated ");
    std::string type = field.type.substr(is_repeated ? field.type.find(' ') + 1 : 0);
    const bool is_library_type = type.starts_with("google.");
    if (is_library_type) imports.insert(type.ends_with("Timestamp") ? "timestamp" : "struct");
    // `optional` tells a null from a zero. A message can do that without it.
    const char* label = is_repeated                            ? "repeated "
                        : is_library_type || type == "message" ? ""
                                                               : "optional ";
    if (type == "message") type = pascal_case(field.name);

    print_comment(field.comment);
    const bool has_json_name = can_be_json_name(field.property);
    if (!has_json_name) print_comment("This is the property " + proto_string(field.property) + '.');
    print_line(
        fmt::format("{}{} {} = {}{};", label, type, field.name, field.number,
                    has_json_name ? " [json_name = " + proto_string(field.property) + ']' : ""));
  }

  void print_line(std::string_view line) { text.append(2 * depth_, ' ').append(line) += '\n'; }

  std::size_t depth_ = 0;
};

// A stream that this run leaves out keeps its name too.
void name_messages(std::span<const StreamToDefine> streams, ProtoNumbers& numbers) {
  for (const StreamToDefine& stream : streams) {
    ProtoMessage& message = numbers[stream.name];
    if (std::exchange(message.sent_as, stream.sent_as) != stream.sent_as) message.name.clear();
  }
  ProtoNames names;
  for (auto& [stream, message] : numbers) {
    if (!names.claim(message.name)) message.name.clear();
  }
  for (auto& [stream, message] : numbers) {
    if (message.name.empty())
      message.name =
          pascal_case(names.claim_like(snake_case_identifier(message.sent_as, "stream")));
  }
}

}  // namespace

std::string proto_definition(const std::string& tap_id, std::span<const StreamToDefine> streams,
                             ProtoNumbers& numbers) {
  name_messages(streams, numbers);
  ProtoPrinter messages;
  for (const StreamToDefine& stream : streams) {
    ProtoMessage& message = numbers.at(stream.name);
    update_proto_fields(message, stream.schema, stream.renames);
    messages.text += '\n';
    messages.print_comment("The stream " + proto_string(stream.sent_as) + '.');
    messages.print_comment(stream.schema["description"].text());
    messages.print_message(message.name, message.fields);
  }

  // A package named google would hide google.protobuf.
  const std::string tap = snake_case_identifier(tap_id.empty() ? "lake" : tap_id, "tap");
  std::string text = fmt::format(
      "// `singerlake schemas --emit proto` generates this file.\n\n"
      "syntax = \"proto3\";\n\npackage singerlake.{}{};\n{}",
      tap == "google" ? "tap_" : "", tap, messages.imports.empty() ? "" : "\n");
  for (const std::string& file : messages.imports)
    text += fmt::format("import \"google/protobuf/{}.proto\";\n", file);
  return text + messages.text;
}

}  // namespace singerlake
