#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

// A small JSON document that we edit, such as a schema or a config. Never a record.
//
// Numbers stay text, because schemas bound their decimals with 38 digits and more, which JSON
// libraries round. Objects keep their order.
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

  // What a string stands for, or how a number or boolean is spelled.
  const std::string& text() const { return text_; }
  // A whole number counts however it is spelled: 1000, 1000.0 or 1e3.
  std::optional<std::int64_t> as_integer() const;
  std::optional<std::vector<std::string>> as_strings() const;

  // Both are empty for values of another kind.
  const std::vector<Json>& items() const { return items_; }
  std::vector<Json>& items() { return items_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }

  const Json* find(std::string_view key) const;
  Json* find(std::string_view key);
  bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Null where there is no such member.
  const Json& operator[](std::string_view key) const;
  Json& set(std::string_view key, Json value);
  void erase(std::string_view key);

  // The order of keys does not count; the spelling of numbers does.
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
