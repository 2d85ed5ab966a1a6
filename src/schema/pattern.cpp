#include "singerlake/schema/pattern.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>
#include <re2/re2.h>

#include "singerlake/json/scan.hpp"

namespace singerlake {
namespace {

// The characters that \s and \S stand for. RE2's own \s has only ASCII white space, and lacks \v.
constexpr std::string_view white_space =
    R"(\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff})";
constexpr std::string_view all_but_white_space =
    R"(\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e})"
    R"(\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff})";

// Rewrites the parts of a pattern that RE2 spells differently or gives another meaning.
class Re2Translator {
 public:
  Re2Translator(std::string_view pattern, Dialect dialect)
      : rest_(pattern), is_python_(dialect == Dialect::python) {}

  std::string translate() && {
    while (!rest_.empty()) {
      if (take("\\")) {
        translate_escape();
      } else if (is_in_class_) {
        is_in_class_ = rest_.front() != ']';
        if (rest_.front() == '[') out_ += '\\';  // RE2 would read [:alpha:] as a name.
        copy(1);
      } else {
        translate_outside_class();
      }
    }
    return std::move(out_);
  }

 private:
  void translate_outside_class() {
    if (is_python_ && take("$")) {
      out_ += R"((?:\n?$))";
    } else if (!is_python_ && take(".")) {
      out_ += R"([^\n\r\x{2028}\x{2029}])";
    } else if (take("[^]")) {
      out_ += "(?s:.)";
    } else if (!rest_.starts_with("(?<=") && !rest_.starts_with("(?<!") && take("(?<")) {
      out_ += "(?P<";
    } else {
      is_in_class_ = rest_.front() == '[';
      // As in Python, for which most taps' patterns were written, "[]a]" is one class.
      copy(rest_.starts_with("[]") ? 2 : 1);
    }
  }

  void translate_escape() {
    if (rest_.starts_with('s') || rest_.starts_with('S')) {
      const std::string_view members = rest_.front() == 's' ? white_space : all_but_white_space;
      out_ += is_in_class_ ? std::string(members) : fmt::format("[{}]", members);
      rest_.remove_prefix(1);
    } else if (is_python_ && take("w")) {
      out_ += is_in_class_ ? R"(\pL\pN_)" : R"([\pL\pN_])";
    } else if (is_python_ && take("d")) {
      out_ += R"(\p{Nd})";
    } else if (is_python_ && take("Z")) {
      out_ += R"(\z)";
    } else if (take("u{")) {
      out_ += "\\x{";
    } else if (const auto unit = take_code_unit("u")) {
      const auto low = (*unit & 0xFC00U) == 0xD800 ? take_code_unit("\\u") : std::nullopt;
      add_code_point(low ? 0x10000 + ((*unit & 0x3FFU) << 10U) + (*low & 0x3FFU) : *unit);
    } else if (rest_.size() >= 2 && take("c")) {
      add_code_point(rest_.front() & 0x1F);
      rest_.remove_prefix(1);
    } else if (is_in_class_ && take("b")) {
      add_code_point('\b');
    } else {
      out_ += '\\';
      copy(1);
    }
  }

  std::optional<char32_t> take_code_unit(std::string_view prefix) {
    if (rest_.size() < prefix.size() + 4 || !take(prefix)) return std::nullopt;
    const char32_t unit = json::hex_value(rest_);
    rest_.remove_prefix(4);
    return unit;
  }

  void add_code_point(std::uint32_t value) { out_ += fmt::format("\\x{{{:x}}}", value); }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void copy(std::size_t count) {
    const std::string_view part = rest_.substr(0, count);
    out_ += part;
    rest_.remove_prefix(part.size());
  }

  std::string_view rest_;
  bool is_python_;
  std::string out_;
  bool is_in_class_ = false;
};

}  // namespace

std::optional<Pattern> Pattern::compile(std::string_view pattern, Dialect dialect) {
  Pattern result;
  result.compiled_ =
      std::make_shared<const RE2>(Re2Translator(pattern, dialect).translate(), RE2::Quiet);
  return result.compiled_->ok() ? std::optional(std::move(result)) : std::nullopt;
}

bool Pattern::is_refused_by_python(std::string_view pattern) {
  // This matches an escaped letter that Python does not know, a named group in ECMAScript's syntax,
  // or a range that starts with a class, as in [\w-.].
  static const RE2 foreign_syntax(
      R"((?:^|[^\\])(?:\\\\)*(?:\\[ceghijklmopqyzCEFGHIJKLMOPQRTVXY]|\\u\{|\(\?<\pL|\[[^\]]*\\[dsw]-[^\]]))");
  if (RE2::PartialMatch({pattern.data(), pattern.size()}, foreign_syntax)) return true;

  const RE2 compiled(Re2Translator(pattern, Dialect::python).translate(), RE2::Quiet);
  const std::array malformed{RE2::ErrorBadCharRange,      RE2::ErrorMissingBracket,
                             RE2::ErrorMissingParen,      RE2::ErrorUnexpectedParen,
                             RE2::ErrorTrailingBackslash, RE2::ErrorRepeatArgument};
  return std::ranges::count(malformed, compiled.error_code()) > 0;
}

bool Pattern::is_found_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

}  // namespace singerlake
