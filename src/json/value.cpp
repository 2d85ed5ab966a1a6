#include "singerlake/json/value.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

// If a key is repeated, its last value wins, as in Python.
std::vector<Json::Member> members_of(std::string_view object) {
  std::vector<Json::Member> members;
  std::unordered_map<std::string, std::size_t> index_of;
  std::string scratch;
  for (json::Parts parts(object); const auto part = parts.next();) {
    const std::string key(json::unquote(part->quoted_key, scratch));
    const auto [known, is_new] = index_of.emplace(key, members.size());
    if (is_new) members.push_back({key, {}});
    members[known->second].value = Json::from_checked(part->value);
  }
  return members;
}

}  // namespace

Json::Json() = default;
Json::Json(Kind kind, std::string_view text) : kind_(kind), text_(text) {}

Json Json::boolean(bool value) {
  return {Kind::boolean, value ? "true" : "false"};
}

Json Json::integer(std::int64_t value) {
  return {Kind::number, std::to_string(value)};
}

Json Json::count(std::uint64_t value) {
  return {Kind::number, std::to_string(value)};
}

Json Json::string(std::string_view text) {
  return {Kind::string, text};
}

Json Json::strings(const std::vector<std::string>& texts) {
  Json result = array();
  for (const std::string& text : texts) result.items_.push_back(string(text));
  return result;
}

Json Json::array() {
  return {Kind::array, ""};
}

Json Json::array(std::vector<Json> items) {
  Json result = array();
  result.items_ = std::move(items);
  return result;
}

Json Json::object() {
  return {Kind::object, ""};
}

Json Json::object(std::vector<Member> members) {
  Json result = object();
  result.members_ = std::move(members);
  return result;
}

Json Json::parse(std::string_view text) {
  if (const auto flaw = json::check(text).flaw) {
    const std::string_view before = text.substr(0, flaw->offset);
    throw Error(ErrorKind::usage,
                fmt::format("not valid JSON at line {}, column {}: {}",
                            std::ranges::count(before, '\n') + 1,
                            before.size() - (before.rfind('\n') + 1) + 1, flaw->cause));
  }
  return from_checked(text);
}

Json Json::from_checked(std::string_view text) {
  text = json::skip_space(text);
  if (text.front() == '{') return object(members_of(text));
  if (text.front() == '[') {
    Json result = array();
    for (json::Parts parts(text); const auto part = parts.next();) {
      result.items_.push_back(from_checked(part->value));
    }
    return result;
  }
  text = json::first_value(text);
  std::string scratch;
  if (text.front() == '"') return string(json::unquote(text, scratch));
  if (text == "null") return {};
  return {text == "true" || text == "false" ? Kind::boolean : Kind::number, text};
}

std::optional<std::int64_t> Json::as_integer() const {
  if (!is_number()) return std::nullopt;
  std::string digits;
  json::append_canonical_number(digits, text_);
  std::int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

std::optional<std::vector<std::string>> Json::as_strings() const {
  if (!is_array()) return std::nullopt;
  std::vector<std::string> texts;
  for (const Json& item : items_) {
    if (!item.is_string()) return std::nullopt;
    texts.push_back(item.text_);
  }
  return texts;
}

const Json* Json::find(std::string_view key) const {
  const auto member = std::ranges::find(members_, key, &Member::key);
  return member == members_.end() ? nullptr : &member->value;
}

Json* Json::find(std::string_view key) {
  return const_cast<Json*>(std::as_const(*this).find(key));
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  const Json* value = find(key);
  return value != nullptr ? *value : null;
}

Json& Json::set(std::string_view key, Json value) {
  if (Json* existing = find(key)) return *existing = std::move(value);
  members_.push_back({std::string(key), std::move(value)});
  return members_.back().value;
}

void Json::erase(std::string_view key) {
  std::erase_if(members_, [&](const Member& member) { return member.key == key; });
}

bool operator==(const Json& a, const Json& b) {
  if (a.kind_ != b.kind_ || a.text_ != b.text_ || a.items_ != b.items_ ||
      a.members_.size() != b.members_.size()) {
    return false;
  }
  for (std::size_t i = 0; i < a.members_.size(); ++i) {
    const auto& [key, value] = a.members_[i];
    const Json* other = b.members_[i].key == key ? &b.members_[i].value : b.find(key);
    if (other == nullptr || value != *other) return false;
  }
  return true;
}

}  // namespace singerlake
