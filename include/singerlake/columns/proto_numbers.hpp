// The record of a Protobuf definition's field numbers. Users keep it in version control, so read
// FIELD NUMBERS in singerlake(5) before you change how it is written.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

struct ProtoField {
  static constexpr std::int64_t highest_number = (1 << 29) - 1;

  std::int64_t number = 0;
  std::string property;
  std::string name;
  std::string type;  // As the definition spells it, but with "message" for a nested message.
  bool is_reserved = false;
  std::vector<ProtoField> fields;  // Of a nested message.
  std::string comment;             // It is not stored.
};

using PropertyRenames = std::map<std::string, std::string, std::less<>>;

struct ProtoMessage {
  std::string sent_as;  // The stream's name after renames.
  std::string name;
  PropertyRenames renames;  // Those that the fields' properties have been through.
  std::vector<ProtoField> fields;
};

// By the stream's name in the lake.
using ProtoNumbers = std::map<std::string, ProtoMessage>;

// Protobuf keeps these numbers for itself.
constexpr bool is_reserved_by_protobuf(std::int64_t number) {
  return number >= 19'000 && number <= 19'999;
}

// Returns whether the name is letters, digits and underscores, and starts with a letter or with one
// underscore and a letter.
bool is_proto_identifier(std::string_view name);

// Throws ErrorKind::usage. An empty text has no streams.
ProtoNumbers read_proto_numbers(std::string_view text);
std::string write_proto_numbers(const ProtoNumbers& numbers);

}  // namespace singerlake
