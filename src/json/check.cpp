#include "singerlake/json/check.hpp"

#include <algorithm>
#include <string>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake::json {
namespace {

// Each step returns false after recording a flaw.
class Checker {
 public:
  explicit Checker(std::string_view text) : size_(text.size()), rest_(text) {}

  Verdict run() {
    if (!value(0)) return verdict_;
    rest_ = skip_space(rest_);
    if (!rest_.empty()) fail("more text follows the value");
    return verdict_;
  }

 private:
  bool value(std::size_t depth) {
    if (take_after_space("{")) return container('}', depth + 1);
    if (take("[")) return container(']', depth + 1);
    if (take("\"")) return string_rest();
    if (take("true") || take("false") || take("null")) return true;
    if (take("NaN") || take("Infinity") || take("-Infinity")) {
      verdict_.has_non_finite_number = true;
      return true;
    }
    return number();
  }

  bool container(char closer, std::size_t depth) {
    if (depth > max_depth) return fail("it is nested more than 1,000 deep");
    if (take_after_space({&closer, 1})) return true;
    do {
      if ((closer == '}' && !key()) || !value(depth)) return false;
    } while (take_after_space(","));
    return take({&closer, 1}) ||
           fail(closer == '}' ? "a ',' or '}' is missing" : "a ',' or ']' is missing");
  }

  bool key() {
    if (!take_after_space("\"")) return fail("a key in double quotes is missing");
    return string_rest() && (take_after_space(":") || fail("a ':' is missing"));
  }

  bool string_rest() {
    while (!rest_.empty()) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      if (byte < 0x20) return fail("a string holds a control character that is not escaped");
      if (byte >= 0x80) {
        const auto point = first_code_point(rest_);
        if (!point || is_surrogate(point->value)) {
          return fail("the text is not UTF-8 (Latin-1, perhaps)");
        }
        rest_.remove_prefix(point->length);
        continue;
      }
      rest_.remove_prefix(1);
      if (byte == '"') return true;
      if (byte == '\\' && !escape_rest()) return false;
    }
    return fail("a string is not closed");
  }

  bool escape_rest() {
    if (take_any_of("\"\\/bfnrt")) return true;
    const auto is_hex = [](char c) { return hex_digit_value(c).has_value(); };
    if (take("u") && rest_.size() >= 4 && std::ranges::all_of(rest_.substr(0, 4), is_hex)) {
      return true;
    }
    return fail("a string holds an unknown escape");
  }

  bool number() {
    take("-");
    if (!take("0") && !digits()) return fail("a value is missing or misspelled");
    if (take(".") && !digits()) return fail("a number has no digit after its point");
    if (!take_any_of("eE")) return true;
    take_any_of("+-");
    return digits() || fail("a number has no digit in its exponent");
  }

  bool digits() {
    const std::size_t before = rest_.size();
    while (!rest_.empty() && is_digit(rest_.front())) rest_.remove_prefix(1);
    return rest_.size() < before;
  }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool take_after_space(std::string_view token) {
    rest_ = skip_space(rest_);
    return take(token);
  }

  bool take_any_of(std::string_view characters) {
    return !rest_.empty() && characters.find(rest_.front()) != std::string_view::npos &&
           take(rest_.substr(0, 1));
  }

  bool fail(std::string_view cause) {
    verdict_.flaw = Flaw{size_ - rest_.size(), rest_.empty() ? "it is cut short" : cause};
    return false;
  }

  std::size_t size_;
  std::string_view rest_;
  Verdict verdict_;
};

}  // namespace

Verdict check(std::string_view text) {
  return Checker(text).run();
}

}  // namespace singerlake::json
