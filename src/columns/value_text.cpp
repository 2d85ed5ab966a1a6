#include "singerlake/columns/value_text.hpp"

#include <chrono>
#include <cstdlib>
#include <utility>

#include <date/date.h>
#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/decimal.hpp"

namespace singerlake {
namespace {

void append_ascii_string(std::string& out, std::string_view text) {
  constexpr std::string_view escaped = "\"\\\b\f\n\r\t";
  out += '"';
  while (!text.empty()) {
    const auto [point, length] = first_code_point(text).value_or(CodePoint{0xFFFD, 1});
    const std::uint32_t value = point;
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

void append_python_json(std::string& out, const Json& value) {
  if (value.is_string()) return append_ascii_string(out, value.text());
  if (value.is_null() || value.is_boolean()) {
    out += value.is_null() ? "null" : value.text();
  } else if (value.is_number()) {
    const auto number = Decimal::parse(value.text() == "-0" ? std::string_view("0") : value.text());
    out += number ? number->to_python_text() : value.text();
  } else {
    out += value.is_array() ? '[' : '{';
    const char* separator = "";
    for (const Json& item : value.items())
      append_python_json(out += std::exchange(separator, ", "), item);
    for (const auto& [key, member] : value.members()) {
      append_ascii_string(out += std::exchange(separator, ", "), key);
      append_python_json(out += ": ", member);
    }
    out += value.is_array() ? ']' : '}';
  }
}

std::optional<std::string> item_literal(const Json& item) {
  if (item.is_array()) return array_literal(item);
  if (item.is_null()) return "NULL";
  if (item.is_boolean()) return item.text().substr(0, 1);
  if (item.is_object()) return std::nullopt;
  if (item.is_number()) return number_text(item.text());
  const std::string& text = item.text();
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

std::string python_json_text(const Json& value) {
  std::string text;
  append_python_json(text, value);
  return text;
}

std::optional<std::string> array_literal(const Json& array) {
  std::string text = "{";
  for (const Json& item : array.items()) {
    const auto literal = item_literal(item);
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
