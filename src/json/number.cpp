#include "singerlake/json/number.hpp"

#include <algorithm>
#include <limits>

#include "singerlake/base/text.hpp"

namespace singerlake::json {
namespace {

// The absolute value of a number, as 0.<digits> times ten to the power of `exponent`. The digits
// neither start nor end with a zero. For example, 120 has the digits "12" and the exponent 3.
struct Magnitude {
  std::int64_t exponent = std::numeric_limits<std::int64_t>::min();  // The default stands for zero.
  std::string digits;

  friend auto operator<=>(const Magnitude&, const Magnitude&) = default;
};

std::int64_t written_exponent(std::string_view text) {
  constexpr std::int64_t ceiling = 1'000'000'000'000'000;
  std::int64_t value = 0;
  for (const char c : text) {
    if (is_digit(c)) value = std::min((value * 10) + (c - '0'), ceiling);
  }
  return text.find('-') == std::string_view::npos ? value : -value;
}

Magnitude magnitude_of(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text == "Infinity") return {std::numeric_limits<std::int64_t>::max(), "1"};

  std::string digits(text.substr(0, text.find_first_of("eE")));
  const std::int64_t exponent = written_exponent(text.substr(digits.size()));
  const auto whole_digits = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return {};
  return {exponent + whole_digits - static_cast<std::int64_t>(first),
          digits.substr(first, digits.find_last_not_of('0') + 1 - first)};
}

}  // namespace

std::partial_ordering compare_numbers(std::string_view a, std::string_view b) {
  if (a == "NaN" || b == "NaN") return std::partial_ordering::unordered;
  const Magnitude left = magnitude_of(a);
  const Magnitude right = magnitude_of(b);
  const bool left_negative = a.starts_with('-') && !left.digits.empty();
  const bool right_negative = b.starts_with('-') && !right.digits.empty();
  if (left_negative != right_negative) {
    return left_negative ? std::partial_ordering::less : std::partial_ordering::greater;
  }
  return left_negative ? right <=> left : left <=> right;
}

void append_canonical_number(std::string& out, std::string_view number) {
  constexpr std::int64_t longest_plain = 40;
  if (!is_digit(number.back()) || (is_all_digits(number) && std::ssize(number) <= longest_plain)) {
    out += number;
    return;
  }
  auto [point, digits] = magnitude_of(number);
  if (digits.empty()) {
    out += '0';
    return;
  }
  if (point > longest_plain || point <= 0) {
    digits = "0." + digits + 'e' + std::to_string(point);
  } else if (point >= std::ssize(digits)) {
    digits.resize(point, '0');
  } else {
    digits.insert(point, 1, '.');
  }
  out.append(number.starts_with('-') ? "-" : "").append(digits);
}

bool is_plain_integer(std::string_view number) {
  return is_all_digits(number.substr(number.starts_with('-') ? 1 : 0));
}

std::int64_t whole_digits_of(std::string_view number) {
  return std::max<std::int64_t>(magnitude_of(number).exponent, 0);
}

std::int64_t fraction_digits_of(std::string_view number) {
  const Magnitude size = magnitude_of(number);
  return size.digits.empty() ? 0
                             : std::max<std::int64_t>(std::ssize(size.digits) - size.exponent, 0);
}

std::string times_power_of_ten(std::string_view number, std::int64_t power) {
  const Magnitude size = magnitude_of(number);
  if (size.digits.empty()) return "0";
  return (number.starts_with('-') ? "-0." : "0.") + size.digits + 'e' +
         std::to_string(size.exponent + power);
}

bool is_whole_number(std::string_view number) {
  if (is_all_digits(number)) return true;
  const Magnitude size = magnitude_of(number);
  return is_digit(number.back()) &&
         (size.digits.empty() || size.exponent >= std::ssize(size.digits));
}

std::optional<bool> is_multiple_of(std::string_view number, std::string_view unit) {
  const Magnitude step = magnitude_of(unit);
  if (unit.starts_with('-') || !is_digit(unit.back()) || step.digits.empty() ||
      step.digits.size() > 18)
    return std::nullopt;
  if (!is_digit(number.back())) return false;
  Magnitude size = magnitude_of(number);
  if (size.digits.empty()) return true;
  // Each number is an integer times a power of ten, so we divide the digits of `number`, followed
  // by `zeros` zeros, by the digits of `unit`. More than 64 zeros cannot change the answer: zeros
  // add only factors of 2 and 5, and a 64-bit divisor has fewer than 64 of each.
  const std::int64_t zeros =
      (size.exponent - std::ssize(size.digits)) - (step.exponent - std::ssize(step.digits));
  if (zeros < 0) return false;
  const std::uint64_t divisor = std::stoull(step.digits);
  std::uint64_t remainder = 0;
  for (const char digit : size.digits.append(std::min<std::int64_t>(zeros, 64), '0')) {
    remainder = ((remainder * 10) + (digit - '0')) % divisor;
  }
  return remainder == 0;
}

}  // namespace singerlake::json
