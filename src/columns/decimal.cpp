#include "singerlake/columns/decimal.hpp"

#include <charconv>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

bool take_minus(std::string_view& text) {
  const bool is_minus = text.starts_with('-');
  if (is_minus || text.starts_with('+')) text.remove_prefix(1);
  return is_minus;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Decimal number;
  text = trimmed(text);
  number.is_negative_ = take_minus(text);
  number.whole_ = take_digits(text);
  if (number.whole_.empty() && is_one_of(to_lower(text), {"inf", "infinity", "nan"})) {
    number.kind_ = equals_ignoring_case(text, "nan") ? Kind::not_a_number : Kind::infinite;
    return number;
  }
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.fraction_ = take_digits(text);
  }
  if (number.whole_.empty() && number.fraction_.empty()) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool is_minus = take_minus(text);
    const std::string_view digits = take_digits(text);
    std::int32_t exponent = 0;
    if (std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc())
      return std::nullopt;
    number.exponent_ = is_minus ? -exponent : exponent;
  }
  if (!text.empty()) return std::nullopt;

  std::int64_t high = number.exponent_ + std::ssize(number.whole_) - 1;
  std::int64_t low = number.exponent_ - std::ssize(number.fraction_);
  while (high >= low && number.digit_at(high) == 0) --high;
  if (high < low) return number;
  while (number.digit_at(low) == 0) ++low;
  number.highest_power_ = high;
  number.lowest_power_ = low;
  return number;
}

std::optional<std::int64_t> Decimal::to_integer() const {
  if (kind_ != Kind::finite || lowest_power_ < 0) return std::nullopt;
  std::int64_t value = 0;
  for (std::int64_t power = highest_power_; power >= 0; --power) {
    const int digit = is_negative_ ? -digit_at(power) : digit_at(power);
    if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value))
      return std::nullopt;
  }
  return value;
}

std::string Decimal::to_plain_text() const {
  ASSERT(is_within_limits());
  if (kind_ == Kind::not_a_number) return "NaN";
  if (kind_ == Kind::infinite) return is_negative_ ? "-Infinity" : "Infinity";
  std::string text = is_negative_ && !is_zero() ? "-" : "";
  for (std::int64_t power = std::max<std::int64_t>(highest_power_, 0); power >= -scale(); --power) {
    if (power == -1) text += '.';
    text += static_cast<char>('0' + digit_at(power));
  }
  return text;
}

std::string Decimal::to_python_text() const {
  if (kind_ != Kind::finite) return to_plain_text();
  std::string digits = std::string(whole_).append(fraction_);
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const std::int64_t exponent = exponent_ - std::ssize(fraction_);
  const std::int64_t whole_digits = exponent + std::ssize(digits);
  if (exponent > 0 || whole_digits <= -6) {
    if (digits.size() > 1) digits.insert(1, ".");
    digits += fmt::format("E{:+}", whole_digits - 1);
  } else if (whole_digits <= 0) {
    digits.insert(0, "0." + std::string(-whole_digits, '0'));
  } else if (exponent < 0) {
    digits.insert(whole_digits, ".");
  }
  return (is_negative_ ? "-" : "") + digits;
}

}  // namespace singerlake
