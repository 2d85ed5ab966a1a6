#include "singerlake/columns/column_fit.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <re2/re2.h>

#include "singerlake/base/text.hpp"
#include "singerlake/columns/python_time.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

bool matches_whole(const RE2& pattern, std::string_view text) {
  return RE2::FullMatch({text.data(), text.size()}, pattern);
}

// The server rounds a number to the column's scale first, so the limit is half a unit lower.
bool is_below(std::string_view number, std::string_view limit) {
  return std::is_lt(json::compare_numbers(number.substr(number.starts_with('-') ? 1 : 0), limit));
}

bool fits_integer(std::string_view number, ValueType type) {
  if (number.size() <= (type == ValueType::smallint ? 4 : 9) && json::is_plain_integer(number))
    return true;
  const bool is_negative = number.starts_with('-');
  if (type == ValueType::smallint) return is_below(number, is_negative ? "32768.5" : "32767.5");
  if (type == ValueType::integer)
    return is_below(number, is_negative ? "2147483648.5" : "2147483647.5");
  return is_below(number, is_negative ? "9223372036854775808.5" : "9223372036854775807.5");
}

bool fits_numeric(std::string_view number, const ColumnType& column) {
  if (!is_digit(number.back())) return column.precision == 0 || equals_ignoring_case(number, "NaN");
  if (column.precision > 0) {
    const std::string nines =
        "0." + std::string(std::min<std::int64_t>(column.precision, 1000), '9') + '5';
    return is_below(number, json::times_power_of_ten(nines, column.precision - column.scale));
  }
  // Python reads no longer integer, and PostgreSQL stores no larger or finer number.
  if (number.find_first_of("eE") == std::string_view::npos && number.size() <= 4300) return true;
  return !json::is_plain_integer(number) && json::whole_digits_of(number) <= 131'072 &&
         json::fraction_digits_of(number) <= 16'383;
}

// A string reaches the server as it is, and the server parses it for the column.
bool fits_as_text(std::string_view text, const ColumnType& column) {
  static const RE2 integer(R"([+-]?\d+)");
  static const RE2 decimal(R"((?i)[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)|nan)");
  static const RE2 uuid(
      R"((?i)(?:[0-9a-f]{4}-?){7}[0-9a-f]{4}|\{(?:[0-9a-f]{4}-?){7}[0-9a-f]{4}\})");
  if (column.type == ValueType::uuid) return matches_whole(uuid, text);
  const std::string_view number = trimmed(text);
  const std::string_view unsigned_number = number.substr(number.starts_with('+') ? 1 : 0);
  if (column.is_integer())
    return matches_whole(integer, number) && fits_integer(unsigned_number, column.type);
  return column.type == ValueType::numeric && matches_whole(decimal, number) &&
         fits_numeric(unsigned_number, column);
}

// `value` is neither null nor an array.
bool fits_scalar(std::string_view value, const ColumnType& column) {
  // A number reaches the server as a numeric, even for a column of text or JSON.
  if (json::is_number(value) && !fits_numeric(value, {ValueType::numeric})) return false;
  if (column.type == ValueType::json || column.type == ValueType::untyped) return true;
  if (value.front() == '{') return false;
  if (column.type == ValueType::text) return true;
  std::string scratch;
  if (value.front() == '"') return fits_as_text(json::unquote(value, scratch), column);
  if (column.type == ValueType::boolean) return is_one_of(value, {"true", "false", "0", "1"});
  if (!json::is_number(value)) return false;
  if (column.is_integer()) return fits_integer(value, column.type);
  return column.type == ValueType::numeric && fits_numeric(value, column);
}

// PostgreSQL's arrays are rectangular, and the driver sends none whose items differ in their
// Python type, as those of [1, 1.5] do. Items of a jsonb[] are all sent as JSON.
class ArrayFit {
 public:
  explicit ArrayFit(const ColumnType& column) : column_(column) {}

  bool accepts(std::string_view array, std::size_t depth = 0) {
    std::size_t length = 0;
    for (json::Parts parts(array); const auto part = parts.next(); ++length) {
      const bool is_array = part->value.front() == '[';
      if (!item_depth_ && !is_array) item_depth_ = depth;
      const bool fits = item_depth_ == depth ? accepts_item(part->value)
                                             : is_array && accepts(part->value, depth + 1);
      if (!fits) return false;
    }
    if (depth >= lengths_.size()) lengths_.resize(depth + 1);
    if (!lengths_[depth]) lengths_[depth] = length;
    constexpr std::size_t most_dimensions = 6;
    return lengths_[depth] == length && depth < most_dimensions;
  }

 private:
  bool accepts_item(std::string_view item) {
    if (column_.type == ValueType::json || item == "null") return true;
    char python_type = item.front() == 'f' ? 't' : item.front();
    if (json::is_number(item)) python_type = json::is_plain_integer(item) ? '1' : '.';
    if (python_type_ == 0) python_type_ = python_type;
    return python_type == python_type_ && python_type != '[' && python_type != '{' &&
           fits_scalar(item, column_);
  }

  const ColumnType& column_;
  std::optional<std::size_t> item_depth_;
  std::vector<std::optional<std::size_t>> lengths_;  // By depth.
  char python_type_ = 0;
};

}  // namespace

bool ColumnFit::accepts(std::string_view value) const {
  if (value.front() == 'n') return true;
  const bool takes_text = is_text(column_.type);
  if (parsed_as_) {
    const bool takes_times =
        takes_text || (column_.type >= ValueType::timestamp && column_.type <= ValueType::time);
    return takes_times && !column_.is_array && is_readable_time(value);
  }
  if (value.front() != '[') return !column_.is_array && fits_scalar(value, column_);
  if (column_.is_array || column_.type == ValueType::text) return ArrayFit(column_).accepts(value);
  return takes_text || column_.type == ValueType::json;
}

std::string ColumnFit::refusal(std::string_view value) const {
  if (parsed_as_ && !is_readable_time(value)) {
    return fmt::format("is no {} that Python can read, as the schema's format asks",
                       to_string(ColumnType{*parsed_as_}));
  }
  const bool is_array = column_.is_array && value.front() == '[';
  return fmt::format("does not fit a column of type {}{}", to_string(column_),
                     is_array ? ", which takes no ragged array, and no mix such as [1, 1.5]" : "");
}

bool ColumnFit::is_readable_time(std::string_view value) const {
  std::string scratch;
  return value.front() == '"' && parsed_as_ &&
         read_python_time(json::unquote(value, scratch), *parsed_as_).has_value();
}

}  // namespace singerlake
