#pragma once

#include <cstdint>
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
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };
  struct Member;

  Json();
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

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  bool is_boolean() const { return kind_ == Kind::boolean; }
  bool is_number() const { return kind_ == Kind::number; }
  bool is_string() const { return kind_ == Kind::string; }
  bool is_array() const { return kind_ == Kind::array; }
  bool is_object() const { return kind_ == Kind::object; }
  bool is_true() const { return is_boolean() && text_ == "true"; }

  // Returns the decoded contents of a string, or the spelling of a number or boolean.
  const std::string& text() const { return text_; }
  // Accepts a whole number in any spelling, such as 1000, 1000.0 or 1e3.
  std::optional<std::int64_t> as_integer() const;
  std::optional<std::vector<std::string>> as_strings() const;

  // items() is empty unless this is an array, and members() is empty unless it is an object.
  const std::vector<Json>& items() const { return items_; }
  std::vector<Json>& items() { return items_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }

  const Json* find(std::string_view key) const;
  Json* find(std::string_view key);
  bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Returns a JSON null if there is no such member.
  const Json& operator[](std::string_view key) const;
  Json& set(std::string_view key, Json value);
  void erase(std::string_view key);

  // Ignores the order of keys, but compares numbers by their spelling, so 1 differs from 1.0.
  friend bool operator==(const Json& a, const Json& b);

 private:
  Json(Kind kind, std::string_view text);

  Kind kind_ = Kind::null;
  std::string text_;
  std::vector<Json> items_;
  std::vector<Member> members_;
};

struct Json::Member {
  std::string key;
  Json value;
};

}  // namespace singerlake
