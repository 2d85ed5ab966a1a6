#include "singerlake/columns/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/value_text.hpp"
#include "singerlake/json/hazards.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

constexpr Misfit holds_nul{"holds a NUL character (sanitize_null_text_characters replaces those)"};
constexpr Misfit holds_surrogate{"holds half a surrogate pair, which is no character"};

std::string without_nul(std::string_view text) {
  std::string result;
  for (const char c : text) result += c == '\0' ? "\uFFFD" : std::string_view(&c, 1);
  return result;
}

bool is_within(std::int64_t value, ValueType type) {
  return type == ValueType::smallint
             ? std::in_range<std::int16_t>(value)
             : type == ValueType::bigint || std::in_range<std::int32_t>(value);
}

bool has_room_for(const Decimal& number, const ColumnType& numeric) {
  if (numeric.precision == 0) return true;
  return number.kind() != Decimal::Kind::infinite &&
         (number.is_zero() || (number.lowest_power() >= -numeric.scale &&
                               number.highest_power() < numeric.precision - numeric.scale));
}

// A float is exact enough if it prints as the number that was written, as 0.1 does.
template <typename Float>
std::optional<double> as_float(const Decimal& number, std::string_view text, bool may_round) {
  Float value = 0;
  std::string plain;
  if (std::from_chars(text.begin(), text.end(), value) != std::from_chars_result{text.end(), {}}) {
    text = plain = number.to_plain_text();
    if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) return std::nullopt;
  }
  const bool has_few_digits =
      std::isnormal(value) &&
      number.highest_power() - number.lowest_power() < std::numeric_limits<Float>::digits10;
  if (may_round || has_few_digits || !std::isfinite(value) ||
      std::is_eq(json::compare_numbers(fmt::format("{}", value), number.to_plain_text())))
    return value;
  return std::nullopt;
}

}  // namespace

std::optional<Misfit> CellConverter::convert(std::string_view value, const Column& column) {
  if (!column.stored.is_array) return convert_scalar(value, column);
  if (value.front() != 'n') return convert_array(value, column);
  out_.null();
  return std::nullopt;
}

// The first item at each level decides whether there is another dimension. So in an array of JSON,
// [[1], [2]] has two dimensions, and [1, [2]] has one.
std::optional<Misfit> CellConverter::convert_array(std::string_view value, const Column& column) {
  constexpr std::size_t most_dimensions = 6;
  if (value.front() != '[') return Misfit{"is not an array"};
  lengths_.clear();
  for (std::string_view level = value; level.starts_with('[');) {
    if (lengths_.size() == most_dimensions) return Misfit{"has more than 6 dimensions"};
    std::size_t& length = lengths_.emplace_back();
    for (json::Parts parts(std::exchange(level, {})); const auto part = parts.next(); ++length) {
      if (length == 0) level = part->value;
    }
  }
  if (lengths_.size() > 1 && lengths_.back() == 0)
    return Misfit{"has an empty row, which an SQL array cannot have"};
  out_.begin_array(column.stored.type,
                   std::span(lengths_).first(lengths_.back() == 0 ? 0 : lengths_.size()));
  const auto misfit = convert_items(value, 0, column);
  out_.end_array();
  return misfit;
}

std::optional<Misfit> CellConverter::convert_items(std::string_view array, std::size_t depth,
                                                   const Column& column) {
  constexpr Misfit ragged{"has rows of different lengths, which an SQL array cannot have"};
  if (array.front() != '[') return ragged;
  std::optional<Misfit> widest;
  std::size_t length = 0;
  for (json::Parts parts(array); const auto part = parts.next(); ++length) {
    const auto misfit = depth + 1 < lengths_.size() ? convert_items(part->value, depth + 1, column)
                                                    : convert_scalar(part->value, column);
    if (misfit && !misfit->wider) return misfit;
    if (misfit && (!widest || widest->wider < misfit->wider)) widest = misfit;
  }
  return length == lengths_[depth] ? widest : ragged;
}

std::optional<Misfit> CellConverter::convert_scalar(std::string_view value, const Column& column) {
  const ValueType type = column.stored.type;
  // Where the schema asks for JSON, target-postgres stores a missing value as JSON's null.
  if (value.front() == 'n' && (type != ValueType::json || column.declared.type != type)) {
    out_.null();
    return std::nullopt;
  }
  if (type == ValueType::json) return convert_json(value);
  if (is_text(type)) return convert_text(value, column);
  if (type == ValueType::boolean) {
    if (!is_one_of(value, {"true", "false", "1", "0"})) return Misfit{"is not true or false"};
    out_.integer(type, value.front() == 't' || value.front() == '1' ? 1 : 0);
    return std::nullopt;
  }
  const bool is_string = value.front() == '"';
  const std::string_view text = is_string ? json::unquote(value, unquoted_) : value;
  if (is_number(type)) return convert_number(text, column.stored);
  if (!is_string) return Misfit{"is not a string"};
  return type == ValueType::uuid || type == ValueType::bytes ? convert_hex(text, type)
                                                             : convert_time(text, column.stored);
}

std::optional<Misfit> CellConverter::convert_text(std::string_view value, const Column& column) {
  std::string_view text = value;
  if (value.front() == '"') {
    text = json::unquote(value, unquoted_);
    const auto time = column.parsed_as ? read_python_time(text, *column.parsed_as) : std::nullopt;
    if (time && column.parsed_as) text = text_ = time_text(*time, *column.parsed_as, zone_);
  } else if (json::is_number(value)) {
    text = text_ = number_text(value);
  } else if (value.front() == '[' || value.front() == '{') {
    auto written = column.stored.type == ValueType::untyped ? python_json_text(value, replaces_nul_)
                   : value.front() == '['                   ? array_literal(value)
                                                            : std::nullopt;
    if (!written) return Misfit{"is not a string"};
    text = text_ = std::move(*written);
  }

  // A surrogate or a NUL needs an escape, so text that still points into the line has neither.
  if (text.data() != value.data() + 1) {
    if (has_surrogate(text)) return holds_surrogate;
    if (text.find('\0') != std::string_view::npos) {
      if (!replaces_nul_) return holds_nul;
      text = text_ = without_nul(text);
    }
  }
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80; };
  if (column.stored.max_length > 0 &&
      std::ranges::count_if(text, starts_character) > column.stored.max_length)
    return Misfit{"is too long"};
  out_.bytes(ValueType::text, text);
  return std::nullopt;
}

std::optional<Misfit> CellConverter::convert_json(std::string_view value) {
  std::optional<Misfit> misfit;
  const char* copied = value.data();
  text_.clear();
  if (may_hold_hazardous_text(value) || value.find("NaN") != std::string_view::npos ||
      value.find("Infinity") != std::string_view::npos) {
    find_hazards(value, [&](Hazard hazard, std::string_view spelling) {
      if (hazard == Hazard::non_finite_number) misfit = {"holds NaN or Infinity, which JSON lacks"};
      if (hazard == Hazard::lone_surrogate) misfit = holds_surrogate;
      if (hazard == Hazard::nul && !replaces_nul_) misfit = holds_nul;
      text_.append(copied, spelling.data()).append("\\ufffd");
      copied = spelling.data() + spelling.size();
    });
  }
  if (!misfit)
    out_.bytes(ValueType::json,
               text_.empty() ? value : text_.append(copied, value.data() + value.size()));
  return misfit;
}

std::optional<Misfit> CellConverter::convert_number(std::string_view text, const CellType& type) {
  if (std::int64_t value = 0; type.is_integer()) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error == std::errc() && end == text.end() && is_within(value, type.type)) {
      out_.integer(type.type, value);
      return std::nullopt;
    }
  }
  const auto number = Decimal::parse(text);
  if (!number) return Misfit{"is not a number"};
  if (!number->is_within_limits()) return Misfit{"has more digits than any column can hold"};
  if (type.is_integer()) {
    if (number->kind() != Decimal::Kind::finite) return Misfit{"is not an integer"};
    const auto value = number->to_integer();
    if (!value) return Misfit{"is not an integer of 64 bits", ValueType::numeric};
    if (!is_within(*value, type.type)) return Misfit{"is too large", ValueType::bigint};
    out_.integer(type.type, *value);
  } else if (type.type == ValueType::numeric) {
    if (!has_room_for(*number, type)) return Misfit{"has too many digits", ValueType::numeric};
    out_.decimal(*number);
  } else {
    const auto value = type.type == ValueType::real
                           ? as_float<float>(*number, text, type.may_round)
                           : as_float<double>(*number, text, type.may_round);
    if (!value) return Misfit{"would be rounded"};
    out_.floating(type.type, *value);
  }
  return std::nullopt;
}

std::optional<Misfit> CellConverter::convert_time(std::string_view text, const CellType& type) {
  const ValueType read_as = type.type == ValueType::time ? type.type : ValueType::timestamp;
  auto time = read_python_time(text, read_as);
  if (!time && text.ends_with('z')) time = read_python_time(to_upper(text), read_as);
  if (!time) return Misfit{"is not a date or a time in ISO 8601"};
  if (time->time_of_day % type.time_unit != 0) return Misfit{"would be rounded"};

  std::int64_t value = (time->day * microseconds_a_day) + time->time_of_day;
  if (type.type == ValueType::date) {
    if (time->time_of_day != 0) return Misfit{"has a time of day"};
    value = time->day;
  } else if (type.type == ValueType::zoned_timestamp) {
    value = time->offset ? value - *time->offset : zone_.to_utc(value);
  } else if (type.type == ValueType::timestamp && time->offset) {
    value -= *time->offset;
    value += zone_.offset_at(value);
  }
  out_.integer(type.type, value);
  return std::nullopt;
}

std::optional<Misfit> CellConverter::convert_hex(std::string_view text, ValueType type) {
  const bool is_uuid = type == ValueType::uuid;
  const Misfit misfit{is_uuid ? "is not a UUID" : "is not hexadecimal"};
  if (is_uuid && text.starts_with('{') && text.ends_with('}'))
    text = text.substr(1, text.size() - 2);
  if (!is_uuid && (text.starts_with("0x") || text.starts_with("\\x"))) text.remove_prefix(2);
  text_.clear();
  bool is_low_half = !is_uuid && text.size() % 2 == 1;  // An odd length implies a leading 0.
  unsigned byte = 0;
  for (const char c : text) {
    if (!is_low_half && (is_uuid ? c == '-' : json::is_space(c))) continue;
    const auto digit = hex_digit_value(c);
    if (!digit) return misfit;
    byte = (byte << 4U) | *digit;
    if (is_low_half) text_ += static_cast<char>(byte);
    is_low_half = !is_low_half;
  }
  if (is_low_half || (is_uuid && text_.size() != 16)) return misfit;
  out_.bytes(type, text_);
  return std::nullopt;
}

}  // namespace singerlake
