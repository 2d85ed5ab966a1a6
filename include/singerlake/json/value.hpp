#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

// A small JSON document that we edit, such as a schema or a config. Records are never held in this
// form.
//
// Numbers are kept as text, because schemas give bounds of 38 digits and more for decimals, and
// JSON libraries would round them. Objects keep the order of their members.
//
// A Json is a value, but copies share their parts until one is changed. So the many stages that
// each hold a schema cost little more than one. Different copies may be used on different threads.
// A reference into a Json is valid only until that Json is next changed.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };
  struct Member;
  struct EditableMember {
    const std::string& key;
    Json& value;
  };

  Json() = default;
  Json(const Json& other);
  Json(Json&&) noexcept = default;
  Json& operator=(const Json& other) { return *this = Json(other); }
  Json& operator=(Json&&) noexcept = default;
  ~Json() = default;

  static Json boolean(bool value);
  static Json integer(std::int64_t value);
  static Json count(std::uint64_t value);
  static Json string(std::string_view text);
  static Json strings(const std::vector<std::string>& texts);
  static Json array();
  static Json array(std::vector<Json> items);
  static Json object();
  static Json object(std::vector<Member> members);

  // Throws ErrorKind::usage, with line and column, unless json::check accepts `text`.
  static Json parse(std::string_view text);
  static Json from_checked(std::string_view text);

  Kind kind() const;
  bool is_null() const { return kind() == Kind::null; }
  bool is_boolean() const { return kind() == Kind::boolean; }
  bool is_number() const { return kind() == Kind::number; }
  bool is_string() const { return kind() == Kind::string; }
  bool is_array() const { return kind() == Kind::array; }
  bool is_object() const { return kind() == Kind::object; }
  bool is_true() const { return is_boolean() && text() == "true"; }

  // Returns the decoded contents of a string, or the spelling of a number or boolean.
  const std::string& text() const;
  // Accepts a whole number in any spelling, such as 1000, 1000.0 or 1e3.
  std::optional<std::int64_t> as_integer() const;
  std::optional<std::vector<std::string>> as_strings() const;

  // items() is empty unless this is an array, and members() is empty unless it is an object.
  const std::vector<Json>& items() const;
  std::vector<Json>& items();
  const std::vector<Member>& members() const;
  // The caller may change the values, but not the keys.
  std::vector<EditableMember> edit_members();

  const Json* find(std::string_view key) const;
  Json* find(std::string_view key);
  bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Returns a JSON null if there is no such member.
  const Json& operator[](std::string_view key) const;
  void set(std::string_view key, Json value);
  void erase(std::string_view key);
  // Returns how many members it has erased.
  std::size_t erase_if(const std::function<bool(const Member&)>& is_unwanted);

  // Ignores the order of keys, but compares numbers by their spelling, so 1 differs from 1.0.
  friend bool operator==(const Json& a, const Json& b);

 private:
  struct Node;
  class Parser;

  Json(Kind kind, std::string_view text);
  const Node& node() const;
  Node& own_node();

  std::shared_ptr<Node> node_;  // It may be null for a JSON null.
};

struct Json::Member {
  std::string key;
  Json value;
};

}  // namespace singerlake
