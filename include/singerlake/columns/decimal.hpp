#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace singerlake {

// A number, exactly as it was written. It points into its text.
class Decimal {
 public:
  enum class Kind : std::uint8_t { finite, infinite, not_a_number };

  // Reads what JSON allows, and also what PostgreSQL reads from a string: "+1.", " .5 ", "inf".
  static std::optional<Decimal> parse(std::string_view text);

  Kind kind() const { return kind_; }
  bool is_negative() const { return is_negative_; }
  bool is_zero() const { return highest_power_ < lowest_power_; }
  // The powers of ten of the first and the last digit that is not 0: 2 and -1 for 120.50.
  std::int64_t highest_power() const { return highest_power_; }
  std::int64_t lowest_power() const { return lowest_power_; }
  // How many digits were written after the point, once any exponent is applied: 2 for 120.50.
  std::int64_t scale() const {
    return std::max<std::int64_t>(std::ssize(fraction_) - exponent_, 0);
  }
  int digit_at(std::int64_t power) const {
    const std::int64_t place = power - exponent_;
    if (place >= std::ssize(whole_) || -place > std::ssize(fraction_)) return 0;
    return (place >= 0 ? whole_[whole_.size() - 1 - place] : fraction_[-place - 1]) - '0';
  }

  // Returns whether a PostgreSQL numeric without a declared precision can hold the number.
  bool is_within_limits() const { return highest_power_ < 131'072 && scale() <= 16'383; }
  // Returns nullopt unless the number is whole and fits.
  std::optional<std::int64_t> to_integer() const;
  // As PostgreSQL prints it: 1e3 is "1000". The number must be within limits.
  std::string to_plain_text() const;
  // As Python prints a Decimal: 1e3 is "1E+3".
  std::string to_python_text() const;

 private:
  Kind kind_ = Kind::finite;
  bool is_negative_ = false;
  std::string_view whole_;
  std::string_view fraction_;
  std::int64_t exponent_ = 0;
  std::int64_t highest_power_ = -1;
  std::int64_t lowest_power_ = 0;
};

}  // namespace singerlake
