#include "singerlake/columns/decimal.hpp"

#include "singerlake/json/number.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

std::string random_digits(Chance& chance) {
  std::string digits;
  for (int count = chance.between(1, 22); count > 0; --count)
    digits += chance.pick({'0', '0', '1', '9'});
  return digits;
}

Decimal decimal_of(std::string_view text) {
  const auto number = Decimal::parse(text);
  REQUIRE(number);
  return number.value_or(Decimal());
}

}  // namespace

TEST_CASE("every spelling of a decimal has the value that was read", "[columns]") {
  Chance chance(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text = chance.pick({"", "-"}) + random_digits(chance);
    if (chance.one_in(2)) text += '.' + random_digits(chance);
    if (chance.one_in(2)) text += 'e' + std::to_string(chance.between(-30, 30));
    CAPTURE(text);
    const Decimal number = decimal_of(text);
    REQUIRE(std::is_eq(json::compare_numbers(number.to_plain_text(), text)));
    REQUIRE(std::is_eq(json::compare_numbers(number.to_python_text(), text)));

    const bool fits = json::is_whole_number(text) &&
                      std::is_gteq(json::compare_numbers(text, "-9223372036854775808")) &&
                      std::is_lteq(json::compare_numbers(text, "9223372036854775807"));
    const auto integer = number.to_integer();
    REQUIRE(integer.has_value() == fits);
    if (integer) REQUIRE(std::is_eq(json::compare_numbers(std::to_string(*integer), text)));
  }
}

TEST_CASE("a decimal keeps its trailing zeros, and refuses what is no number", "[columns]") {
  CHECK(decimal_of(" +1.50 ").to_plain_text() == "1.50");
  CHECK(decimal_of("1.50e3").to_python_text() == "1.50E+3");
  CHECK(decimal_of("-inf").to_plain_text() == "-Infinity");
  CHECK_FALSE(decimal_of("1e131072").is_within_limits());
  for (const char* text : {"", "-", ".", "1e", "e1", "1 2", "0x10", "1e99999999999", "--1"})
    CHECK_FALSE(Decimal::parse(text));
}

}  // namespace singerlake::testing
