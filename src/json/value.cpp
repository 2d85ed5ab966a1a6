#include "singerlake/json/value.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <unordered_map>
#include <utility>

#include "singerlake/json/check.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {

struct Json::Node {
  // Searching this many members is as quick as hashing a key.
  static constexpr std::size_t most_unindexed = 16;

  Kind kind = Kind::null;
  // Someone may hold a reference through which the node can change, so no copy may share it.
  bool is_lent = false;
  std::string text;
  std::vector<Json> items;
  std::vector<Member> members;
  // A hash table with linear probing, or empty. A slot holds a member's index plus one, or else 0.
  std::vector<std::uint32_t> slots;

  std::size_t slot_of(std::string_view key) const {
    std::size_t slot = std::hash<std::string_view>()(key) & (slots.size() - 1);
    while (slots[slot] != 0 && members[slots[slot] - 1].key != key)
      slot = (slot + 1) & (slots.size() - 1);
    return slot;
  }

  std::optional<std::size_t> index_of(std::string_view key) const {
    const std::size_t index = slots.empty()
                                  ? std::ranges::find(members, key, &Member::key) - members.begin()
                                  : std::size_t{slots[slot_of(key)]} - 1;
    return index < members.size() ? std::optional(index) : std::nullopt;
  }

  void index_members() {
    slots.clear();
    if (members.size() <= most_unindexed) return;
    slots.resize(std::bit_ceil(2 * members.size()));
    for (auto number = static_cast<std::uint32_t>(members.size()); number > 0; --number)
      slots[slot_of(members[number - 1].key)] = number;
  }

  std::shared_ptr<Node> clone() const {
    auto copy = std::make_shared<Node>(*this);
    copy->is_lent = false;
    return copy;
  }
};

// Gives all the short values that are spelled alike one node. Most properties of a wide schema are.
class Json::Parser {
 public:
  // `text` starts with a container, or is exactly one other value.
  Json parse(std::string_view text) {
    constexpr std::size_t longest_shared = 200;
    if (text.size() > longest_shared) return parse_anew(text);
    if (const auto known = known_.find(text); known != known_.end()) return known->second;
    Json value = parse_anew(text);
    known_.emplace(text, value);
    return value;
  }

  Json parse_anew(std::string_view text) {
    std::string scratch;
    if (text.front() == '"') return string(json::unquote(text, scratch));
    if (text == "null") return {};
    if (text.front() != '{' && text.front() != '[')
      return {text == "true" || text == "false" ? Kind::boolean : Kind::number, text};
    Json result = text.front() == '{' ? object() : array();
    Node& node = *result.node_;
    for (json::Parts parts(text); const auto part = parts.next();) {
      if (node.kind == Kind::array) {
        node.items.push_back(parse(part->value));
      } else {
        // If a key is repeated, its last value wins, as in Python.
        result.set(json::unquote(part->quoted_key, scratch), parse(part->value));
      }
    }
    if (!node.slots.empty()) node.members.shrink_to_fit();
    return result;
  }

 private:
  std::unordered_map<std::string_view, Json> known_;
};

Json::Json(Kind kind, std::string_view text) : node_(std::make_shared<Node>()) {
  node_->kind = kind;
  node_->text = text;
}

Json::Json(const Json& other)
    : node_(other.node_ && other.node_->is_lent ? other.node_->clone() : other.node_) {}

const Json::Node& Json::node() const {
  static const Node null;
  return node_ ? *node_ : null;
}

Json::Node& Json::own_node() {
  // Dropping a copy of the pointer orders our writes after another thread's last reads.
  if (std::shared_ptr(node_).use_count() != 2) node_ = node().clone();
  return *node_;
}

Json::Kind Json::kind() const {
  return node_ ? node_->kind : Kind::null;
}

const std::string& Json::text() const {
  return node().text;
}

const std::vector<Json>& Json::items() const {
  return node().items;
}

std::vector<Json>& Json::items() {
  own_node().is_lent = true;
  return node_->items;
}

const std::vector<Json::Member>& Json::members() const {
  return node().members;
}

std::vector<Json::EditableMember> Json::edit_members() {
  Node& own = own_node();
  own.is_lent = true;
  std::vector<EditableMember> editable;
  editable.reserve(own.members.size());
  for (auto& [key, value] : own.members) editable.push_back({key, value});
  return editable;
}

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
  for (const std::string& text : texts) result.node_->items.push_back(string(text));
  return result;
}

Json Json::array() {
  return {Kind::array, ""};
}

Json Json::array(std::vector<Json> items) {
  Json result = array();
  result.node_->items = std::move(items);
  return result;
}

Json Json::object() {
  return {Kind::object, ""};
}

Json Json::object(std::vector<Member> members) {
  Json result = object();
  result.node_->members = std::move(members);
  result.node_->index_members();
  return result;
}

Json Json::parse(std::string_view text) {
  json::require_valid(text);
  return from_checked(text);
}

Json Json::from_checked(std::string_view text) {
  text = json::skip_space(text);
  const bool is_container = text.front() == '{' || text.front() == '[';
  return Parser().parse_anew(is_container ? text : json::first_value(text));
}

std::optional<std::int64_t> Json::as_integer() const {
  if (!is_number()) return std::nullopt;
  std::string digits;
  json::append_canonical_number(digits, text());
  std::int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

std::optional<std::vector<std::string>> Json::as_strings() const {
  if (!is_array()) return std::nullopt;
  std::vector<std::string> texts;
  for (const Json& item : items()) {
    if (!item.is_string()) return std::nullopt;
    texts.push_back(item.text());
  }
  return texts;
}

const Json* Json::find(std::string_view key) const {
  const auto index = node().index_of(key);
  return index ? &node_->members[*index].value : nullptr;
}

Json* Json::find(std::string_view key) {
  const auto index = node().index_of(key);
  if (!index) return nullptr;
  own_node().is_lent = true;
  return &node_->members[*index].value;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  const Json* value = find(key);
  return value != nullptr ? *value : null;
}

void Json::set(std::string_view key, Json value) {
  const auto before = node().index_of(key);
  std::string new_key(before ? "" : key);  // `key` may point into the node that a clone replaces.
  Node& own = own_node();
  if (before) {
    own.members[*before].value = std::move(value);
    return;
  }
  own.members.push_back({std::move(new_key), std::move(value)});
  if (2 * own.members.size() > own.slots.size()) return own.index_members();
  own.slots[own.slot_of(own.members.back().key)] = static_cast<std::uint32_t>(own.members.size());
}

void Json::erase(std::string_view key) {
  const auto index = node().index_of(key);
  if (!index) return;
  Node& own = own_node();
  own.members.erase(own.members.begin() + static_cast<std::ptrdiff_t>(*index));
  own.index_members();
}

std::size_t Json::erase_if(const std::function<bool(const Member&)>& is_unwanted) {
  Node& own = own_node();
  const std::size_t count = std::erase_if(own.members, is_unwanted);
  own.index_members();
  return count;
}

bool operator==(const Json& a, const Json& b) {
  if (a.node_ == b.node_) return true;
  if (a.kind() != b.kind() || a.text() != b.text() || a.members().size() != b.members().size() ||
      a.items() != b.items())
    return false;
  for (std::size_t i = 0; i < a.members().size(); ++i) {
    const auto& [key, value] = a.members()[i];
    const Json* other = b.members()[i].key == key ? &b.members()[i].value : b.find(key);
    if (other == nullptr || value != *other) return false;
  }
  return true;
}

}  // namespace singerlake
