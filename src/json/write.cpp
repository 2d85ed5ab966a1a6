#include "singerlake/json/write.hpp"

#include <algorithm>
#include <utility>

#include "singerlake/base/unicode.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

class Writer {
 public:
  explicit Writer(JsonStyle style, std::size_t depth = 0) : style_(style), depth_(depth) {}

  void write(const Json& value) {
    if (value.is_object()) {
      write_object(value);
    } else if (value.is_array()) {
      write_list('[', value.items(), ']', [this](const Json& item) { write(item); });
    } else if (value.is_string()) {
      write_string(value.text());
    } else if (value.is_number() && style_ == JsonStyle::by_value) {
      json::append_canonical_number(out_, value.text());
    } else {
      out_ += value.is_null() ? "null" : value.text();
    }
  }

  std::string take() { return std::move(out_); }

 private:
  // Only the pretty style is meant for a terminal. The other styles are hashed, so their output
  // must never change.
  void write_string(std::string_view text) {
    if (style_ != JsonStyle::pretty) return append_json_string(out_, text);
    std::string quoted;
    append_json_string(quoted, text);
    out_ += printable(quoted);
  }

  void write_object(const Json& object) {
    std::vector<const Json::Member*> members;
    members.reserve(object.members().size());
    for (const auto& member : object.members()) members.push_back(&member);
    if (style_ == JsonStyle::canonical || style_ == JsonStyle::by_value)
      std::ranges::sort(members, {}, &Json::Member::key);

    write_list('{', members, '}', [this](const Json::Member* member) {
      write_string(member->key);
      out_ += style_ == JsonStyle::pretty ? ": " : ":";
      write(member->value);
    });
  }

  void write_list(char opener, const auto& parts, char closer, const auto& write_part) {
    out_ += opener;
    ++depth_;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (i > 0) out_ += ',';
      break_line();
      write_part(parts[i]);
    }
    --depth_;
    if (!parts.empty()) break_line();
    out_ += closer;
  }

  void break_line() {
    if (style_ == JsonStyle::pretty) out_.append("\n").append(2 * depth_, ' ');
  }

  JsonStyle style_;
  std::string out_;
  std::size_t depth_;
};

}  // namespace

std::string to_string(const Json& value, JsonStyle style) {
  Writer writer(style);
  writer.write(value);
  return writer.take();
}

std::string to_indented_string(const Json& value, std::size_t depth) {
  Writer writer(JsonStyle::pretty, depth);
  writer.write(value);
  return writer.take();
}

void write_pretty_with_list(const Json& object, std::span<const std::string_view> path,
                            const std::function<std::optional<Json>()>& next_item, ByteSink& out) {
  Json inner = Json::array();
  for (std::size_t step = path.size(); step-- > 0;) {
    Json outer = step == 0 ? object : Json::object();
    outer.set(path[step], std::move(inner));
    inner = std::move(outer);
  }
  const std::string frame = to_string(inner, JsonStyle::pretty) + '\n';
  const std::size_t end_of_list = frame.rfind(']');
  const std::string new_line = '\n' + std::string(2 * path.size(), ' ');
  std::string text = frame.substr(0, end_of_list);
  bool is_empty = true;
  while (const auto item = next_item()) {
    text.append(std::exchange(is_empty, false) ? "" : ",").append(new_line).append("  ");
    out.write(std::exchange(text, {}) + to_indented_string(*item, path.size() + 1));
  }
  out.write(text + (is_empty ? "" : new_line) + frame.substr(end_of_list));
}

void append_exact_value(std::string& out, std::string_view value, std::string& scratch) {
  if (value.starts_with('"')) {
    out.append(1, '"').append(json::unquote(value, scratch));
  } else if (json::is_number(value)) {
    json::append_canonical_number(out, value);
  } else {
    out += to_string(Json::from_checked(value), JsonStyle::by_value);
  }
}

}  // namespace singerlake
