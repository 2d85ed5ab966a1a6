#include "singerlake/columns/python_time.hpp"

#include <date/date.h>
#include <date/iso_week.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake {
namespace {

// Each step takes its part off the front of the text, and returns whether it was there and sound.
class PythonTimeReader {
 public:
  explicit PythonTimeReader(std::string_view text) : rest_(text) {}

  WrittenTime time;

  bool is_date() { return take_date() && rest_.empty(); }

  // Any one character may stand between the date and the time.
  bool is_timestamp() {
    if (!take_date()) return false;
    if (rest_.empty()) return true;
    rest_.remove_prefix(first_code_point(rest_).value_or(CodePoint{0, 1}).length);
    return is_clock_and_zone();
  }

  bool is_time() {
    take('T');
    return is_clock_and_zone();
  }

 private:
  // 2024-03-01, 20240301, or by week, 2024-W09-5 and 2024W095, where the day may be missing.
  bool take_date() {
    int year = 0;
    int month = 0;
    int day = 1;
    if (!take_number(4, 9999, year) || year == 0) return false;
    const bool is_extended = take('-');
    if (take('W')) {
      int week = 0;
      if (!take_number(2, 53, week)) return false;
      const bool has_day = is_extended ? take('-') : !rest_.empty() && is_digit(rest_.front());
      if (has_day && (!take_number(1, 7, day) || day == 0)) return false;
      return keep_day(iso_week::year(year) / iso_week::weeknum(week) /
                      iso_week::weekday(static_cast<unsigned>(day)));
    }
    return take_number(2, 12, month) && (!is_extended || take('-')) && take_number(2, 31, day) &&
           keep_day(date::year(year) / month / day);
  }

  bool keep_day(const auto& day) {
    time.day = date::sys_days(day).time_since_epoch().count();
    return day.ok();
  }

  bool is_clock_and_zone() {
    int fraction_digits = 0;
    if (!take_clock(59, time.time_of_day, fraction_digits)) return false;
    if (rest_.empty()) return true;
    // One stray character, such as a space, passes before a zone, but not after a short fraction.
    const auto starts_zone = [](char c) { return c == 'Z' || c == '+' || c == '-'; };
    if (!starts_zone(rest_.front()) && (fraction_digits == 0 || fraction_digits >= 6))
      rest_.remove_prefix(1);
    std::int64_t& offset = time.offset.emplace();
    if (take('Z')) return rest_.empty();
    const bool is_west = take('-');
    if (!(is_west || take('+')) || !take_clock(99, offset, fraction_digits)) return false;
    if (is_west) offset = -offset;
    return rest_.empty();
  }

  // 10, 10:00, 10:00:00.5 or the same without colons.
  bool take_clock(int greatest_minute, std::int64_t& microseconds, int& fraction_digits) {
    int number = 0;
    if (!take_number(2, 23, number)) return false;
    std::int64_t unit = 3600 * microseconds_a_second;
    microseconds = number * unit;
    const bool is_extended = rest_.starts_with(':');
    for (int part = 0; part < 2 && (is_extended ? take(':') : at_digit()); ++part) {
      if (!take_number(2, greatest_minute, number)) return false;
      unit /= 60;
      microseconds += number * unit;
    }
    if (!take('.') && !take(',')) return true;
    unit = microseconds_a_second;
    for (fraction_digits = 0; at_digit(); rest_.remove_prefix(1), ++fraction_digits) {
      unit /= 10;
      microseconds += (rest_.front() - '0') * unit;
    }
    return fraction_digits > 0;
  }

  bool take_number(int digits, int greatest, int& value) {
    for (value = 0; digits > 0; --digits, rest_.remove_prefix(1)) {
      if (!at_digit()) return false;
      value = (value * 10) + (rest_.front() - '0');
    }
    return value <= greatest;
  }

  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
};

}  // namespace

[[gnu::flatten]] std::optional<WrittenTime> read_python_time(std::string_view text,
                                                             ValueType type) {
  ASSERT(type >= ValueType::timestamp && type <= ValueType::time);
  PythonTimeReader reader(text);
  const bool is_read = type == ValueType::timestamp ? reader.is_timestamp()
                       : type == ValueType::date    ? reader.is_date()
                                                    : reader.is_time();
  return is_read ? std::optional(reader.time) : std::nullopt;
}

}  // namespace singerlake
