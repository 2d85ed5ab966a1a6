#include "singerlake/columns/proto_fields.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/columns/exact_columns.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

// protoc refuses messages that are nested 32 deep.
constexpr std::size_t deepest_message = 24;
constexpr const char* any_value = "google.protobuf.Value";

bool fits_uint64(const Json& schema) {
  const Json& least = schema["minimum"];
  const Json& most = schema["maximum"];
  return least.is_number() && most.is_number() &&
         std::is_gteq(json::compare_numbers(least.text(), "0")) &&
         std::is_lteq(json::compare_numbers(most.text(), "18446744073709551615"));
}

// A message would refuse the properties that its schema allows without naming them.
bool names_all_properties(const Json& schema) {
  return !schema["properties"].members().empty() && !schema.contains("patternProperties") &&
         !schema["additionalProperties"].is_true() && !schema["additionalProperties"].is_object();
}

// Returns a type that Protobuf's JSON parser can read every value of the flat `schema` into.
std::string single_type_of(const Json& schema, std::size_t depth) {
  const std::string types = TypeSet(schema).describe();
  if (types == "array") return "google.protobuf.ListValue";
  if (types == "object")
    return names_all_properties(schema) && depth < deepest_message ? "message"
                                                                   : "google.protobuf.Struct";
  switch (exact_type_of(schema).type) {
    case ValueType::boolean:
      return "bool";
    case ValueType::bigint:
      return "int64";
    case ValueType::timestamp:
      return "google.protobuf.Timestamp";
    case ValueType::numeric:
      if (types != "string") return types == "integer" && fits_uint64(schema) ? "uint64" : "double";
      [[fallthrough]];
    default:
      return types == "string" ? "string" : any_value;
  }
}

// A property, as it should be a field.
struct WantedField {
  std::string_view property;
  std::string type;
  Json message;  // The schema of its nested message, if it has one.
  std::string comment;
  std::optional<std::size_t> index;  // Among the message's fields.
};

WantedField wanted_for(std::string_view property, const Json& given, std::size_t depth) {
  Json schema = flatten_schema(given);
  WantedField wanted{property, single_type_of(schema, depth), {}, schema["description"].text()};
  if (TypeSet(schema).describe() == "array") {
    // A repeated field cannot hold a null, except as a Value.
    schema = flatten_schema(schema.contains("prefixItems") ? Json() : schema["items"]);
    wanted.type =
        "repeated " + (TypeSet(schema).admits("null") ? any_value : single_type_of(schema, depth));
  }
  if (wanted.type.ends_with("message")) wanted.message = std::move(schema);
  return wanted;
}

// The same bytes mean the same number in both types, as long as it fits them.
bool can_share_a_number(std::string_view a, std::string_view b) {
  return a == b || (is_one_of(a, {"int64", "uint64"}) && is_one_of(b, {"int64", "uint64"})) ||
         (is_one_of(a, {"repeated int64", "repeated uint64"}) &&
          is_one_of(b, {"repeated int64", "repeated uint64"}));
}

// Returns the names that a property may have in the fields of the last run.
using EarlierNames = std::function<std::vector<std::string>(std::string_view property)>;

class FieldUpdater {
 public:
  FieldUpdater(std::vector<ProtoField>& fields, std::size_t depth)
      : fields_(fields), depth_(depth) {}

  void update(const Json& schema, const EarlierNames& earlier_names) {
    for (const auto& [name, property] : schema["properties"].members())
      wanted_.push_back(wanted_for(name, property, depth_));
    find_fields(earlier_names);
    add_fields();
    name_fields();
    for (ProtoField& field : fields_) field.is_reserved = true;
    for (WantedField& wanted : wanted_) {
      ProtoField& field = field_of(wanted);
      field.property = wanted.property;
      field.type = wanted.type;
      field.is_reserved = false;
      field.comment = std::move(wanted.comment);
      if (wanted.message.is_null()) continue;
      FieldUpdater(field.fields, depth_ + 1).update(wanted.message, [](std::string_view name) {
        return std::vector{std::string(name)};
      });
    }
  }

 private:
  ProtoField& field_of(const WantedField& wanted) {
    return fields_.at(wanted.index.value_or(fields_.size()));
  }

  // A field in use goes to the property that still has its name, or else to one that it was renamed
  // to. Only then may a property that has come back take its reserved field.
  void find_fields(const EarlierNames& earlier_names) {
    std::multimap<std::string, std::size_t> free;
    for (std::size_t index = 0; index < fields_.size(); ++index)
      free.emplace(fields_[index].property, index);
    const auto take = [&](WantedField& wanted, const std::string& name, bool is_reserved) {
      const auto [begin, end] = free.equal_range(name);
      const auto found = std::find_if(begin, end, [&](const auto& each) {
        const ProtoField& field = fields_[each.second];
        return field.is_reserved == is_reserved && can_share_a_number(field.type, wanted.type);
      });
      if (wanted.index || found == end) return;
      wanted.index = found->second;
      free.erase(found);
    };
    for (const int round : {0, 1, 2}) {
      for (WantedField& wanted : wanted_) {
        for (const std::string& name : earlier_names(wanted.property)) {
          if (round > 0 || name == wanted.property) take(wanted, name, round == 2);
        }
      }
    }
  }

  void add_fields() {
    std::int64_t number = 0;
    for (const ProtoField& field : fields_) number = std::max(number, field.number);
    for (WantedField& wanted : wanted_) {
      if (wanted.index) continue;
      while (is_reserved_by_protobuf(++number)) {
      }
      if (number > ProtoField::highest_number)
        throw Error(ErrorKind::usage, "a message has used up Protobuf's field numbers");
      wanted.index = fields_.size();
      fields_.push_back({number});
    }
  }

  // Programs use the names, so a field keeps its name where it can. But Protobuf's JSON parser
  // takes names as well as properties, so no field may be named after the property of another. Nor
  // may the hidden oneof of an optional field, which is "_id" for the field id, and "X_id" for _id.
  void name_fields() {
    std::set<std::string_view> properties;
    std::set<std::string_view> with_clashing_oneof;
    for (const WantedField& wanted : wanted_) {
      properties.insert(wanted.property);
      if (wanted.property.starts_with('_') || wanted.property.starts_with("X_"))
        with_clashing_oneof.insert(wanted.property.substr(1));
    }
    ProtoNames names;
    const auto claim = [&](const WantedField& wanted, const std::string& name) {
      return (name == wanted.property || !properties.contains(name)) &&
             !with_clashing_oneof.contains(name) && names.claim(name);
    };
    for (const WantedField& wanted : wanted_) {
      ProtoField& field = field_of(wanted);
      if (field.name.empty() || field.property != wanted.property || !claim(wanted, field.name))
        field.name.clear();
    }
    for (const WantedField& wanted : wanted_) {
      std::string& name = field_of(wanted).name;
      const std::string own(wanted.property);
      if (name.empty() && is_proto_identifier(own) && to_lower(own) == own && claim(wanted, own))
        name = own;
    }
    properties.insert(with_clashing_oneof.begin(), with_clashing_oneof.end());
    for (const WantedField& wanted : wanted_) {
      std::string& name = field_of(wanted).name;
      if (name.empty())
        name = names.claim_like(snake_case_identifier(wanted.property, "field"), properties);
    }
  }

  std::vector<ProtoField>& fields_;
  std::size_t depth_;
  std::vector<WantedField> wanted_;
};

}  // namespace

bool ProtoNames::claim(std::string_view name) {
  return taken_.insert(letters_of(name)).second;
}

std::string ProtoNames::claim_like(const std::string& name,
                                   const std::set<std::string_view>& avoided) {
  std::size_t& suffix = last_suffix_.try_emplace(letters_of(name), 1).first->second;
  std::string tried = name;
  while (avoided.contains(tried) || !claim(tried)) tried = fmt::format("{}_{}", name, ++suffix);
  return tried;
}

std::string snake_case_identifier(std::string_view name, std::string_view prefix) {
  std::string words;
  char previous = '_';
  for (const char c : name) {
    const bool starts_word = !is_letter_or_digit(previous) ||
                             (c >= 'A' && c <= 'Z' && previous >= 'a' && previous <= 'z');
    if (is_letter_or_digit(c)) words.append(starts_word && !words.empty() ? 1 : 0, '_') += c;
    previous = c;
  }
  words = to_lower(words);
  if (is_proto_identifier(words)) return words;
  return words.empty() ? std::string(prefix) : fmt::format("{}_{}", prefix, words);
}

std::string pascal_case(std::string_view identifier) {
  std::string name;
  for (const std::string_view word : split(identifier, '_')) {
    if (!word.empty()) name.append(to_upper(word.substr(0, 1))).append(word.substr(1));
  }
  return name;
}

void update_proto_fields(ProtoMessage& message, const Json& schema,
                         const PropertyRenames& renames) {
  std::multimap<std::string_view, std::string_view> sources;
  for (const auto& [from, to] : renames) sources.emplace(to, from);
  const auto as_in_last_run = [&](std::string_view stored) {
    const auto known = message.renames.find(stored);
    return std::string(known == message.renames.end() ? stored : known->second);
  };
  FieldUpdater(message.fields, 0)
      .update(flatten_schema(inline_references(schema)), [&](std::string_view property) {
        std::vector<std::string> names;
        if (!renames.contains(property)) names.push_back(as_in_last_run(property));
        for (auto [each, end] = sources.equal_range(property); each != end; ++each)
          names.push_back(as_in_last_run(each->second));
        return names;
      });
  message.renames = renames;
}

}  // namespace singerlake
