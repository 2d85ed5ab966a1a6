#include "singerlake/columns/value_text.hpp"

#include <chrono>
#include <cstdlib>
#include <unordered_map>
#include <utility>
#include <vector>

#include <date/date.h>
#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/decimal.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

void append_ascii_string(std::string& out, std::string_view text, bool replaces_nul) {
  constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
  out += '"';
  while (!text.empty()) {
    const auto [point, length] = first_code_point(text).value_or(CodePoint{0xFFFD, 1});
    const std::uint32_t value = point == 0 && replaces_nul ? 0xFFFD : point;
    if (const std::size_t index = escaped.find(text.front()); index != std::string_view::npos) {
      out.append({'\\', "\"\\bfnrt"[index]});
    } else if (value >= ' ' && value <= '~') {
      out += text.front();
    } else if (value < 0x10000) {
      out += fmt::format("\\u{:04x}", value);
    } else {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (value >> 10U), 0xDC00 + (value & 0x3FFU));
    }
    text.remove_prefix(length);
  }
  out += '"';
}

// Of members with one key, Python keeps the first one's place and the last one's value.
std::vector<std::pair<std::string, std::string_view>> python_members(std::string_view object) {
  std::vector<std::pair<std::string, std::string_view>> members;
  std::unordered_map<std::string, std::size_t> index_of;
  std::string scratch;
  for (json::Parts parts(object); const auto part = parts.next();) {
    const auto [known, is_new] =
        index_of.emplace(json::unquote(part->quoted_key, scratch), members.size());
    if (is_new) members.emplace_back(known->first, "");
    members[known->second].second = part->value;
  }
  return members;
}

// NUL is replaced in the strings that are `nul_depth` levels down.
void append_python_json(std::string& out, std::string_view value, int nul_depth) {
  const char* separator = "";
  if (value.front() == '"') {
    std::string scratch;
    append_ascii_string(out, json::unquote(value, scratch), nul_depth == 0);
  } else if (value.front() == '[') {
    out += '[';
    for (json::Parts parts(value); const auto part = parts.next();)
      append_python_json(out += std::exchange(separator, ", "), part->value, nul_depth - 1);
    out += ']';
  } else if (value.front() == '{') {
    out += '{';
    for (const auto& [key, member] : python_members(value)) {
      append_ascii_string(out += std::exchange(separator, ", "), key, false);
      append_python_json(out += ": ", member, nul_depth - 1);
    }
    out += '}';
  } else if (const auto number = Decimal::parse(value == "-0" ? "0" : value)) {
    out += number->to_python_text();
  } else {
    out += value;
  }
}

std::optional<std::string> item_literal(std::string_view item) {
  if (item.front() == '{') return std::nullopt;
  if (item.front() == '[') return array_literal(item);
  if (json::is_number(item)) return number_text(item);
  if (item.front() != '"') return item == "null" ? "NULL" : std::string(1, item.front());
  std::string scratch;
  std::string text(json::unquote(item, scratch));
  if (!text.empty() && !equals_ignoring_case(text, "null") &&
      text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string::npos)
    return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' || c == '\\' ? "\\" : "").append(1, c);
  return quoted + '"';
}

std::string clock_text(std::int64_t microseconds) {
  const std::int64_t seconds = microseconds / microseconds_a_second;
  std::string text = fmt::format("{:02}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60,
                                 seconds % 60, microseconds % microseconds_a_second);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

std::string number_text(std::string_view number) {
  const auto value = Decimal::parse(number);
  const bool is_short =
      value && value->is_within_limits() &&
      std::max(value->highest_power(), value->scale()) <= std::ssize(number) + 1000;
  return is_short ? value->to_plain_text() : std::string(number);
}

std::string python_json_text(std::string_view value, bool replaces_nul) {
  std::string text;
  append_python_json(text, value, replaces_nul ? 1 : -1);
  return text;
}

std::optional<std::string> array_literal(std::string_view array) {
  std::string text = "{";
  for (json::Parts parts(array); const auto part = parts.next();) {
    const auto literal = item_literal(part->value);
    if (!literal) return std::nullopt;
    text.append(text.size() > 1 ? "," : "").append(*literal);
  }
  return text + '}';
}

std::string time_text(WrittenTime time, ValueType type, const UtcOffsets& zone) {
  std::int64_t wall = (time.day * microseconds_a_day) + time.time_of_day;
  if (type == ValueType::timestamp && time.offset) {
    wall -= *time.offset;
    time.offset = zone.offset_at(wall);
    wall += *time.offset;
  }
  const date::sys_time<std::chrono::microseconds> moment{std::chrono::microseconds(wall)};
  const auto midnight = date::floor<date::days>(moment);
  const date::year_month_day day(midnight);
  std::string text;
  if (type != ValueType::time)
    text = fmt::format("{:04}-{:02}-{:02}", int{day.year()}, unsigned{day.month()},
                       unsigned{day.day()});
  if (type != ValueType::date)
    text += (text.empty() ? "" : " ") + clock_text((moment - midnight).count());
  if (!time.offset) return text;
  std::string offset = clock_text(std::abs(*time.offset));
  while (offset.ends_with(":00")) offset.resize(offset.size() - 3);
  return text + (*time.offset < 0 ? '-' : '+') + offset;
}

}  // namespace singerlake
