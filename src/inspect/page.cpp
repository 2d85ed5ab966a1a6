#include "singerlake/inspect/page.hpp"

#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "singerlake/base/text.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake {

Page& Page::add(std::string_view text, Ink ink) {
  constexpr std::array codes{"", "\x1b[1m", "\x1b[2m", "\x1b[31m", "\x1b[32m", "\x1b[33m"};
  const bool is_inked = terminal_.has_colour && ink != Ink::plain;
  text_.append(is_inked ? codes.at(static_cast<std::size_t>(ink)) : "")
      .append(printable(text))
      .append(is_inked ? "\x1b[0m" : "");
  column_ += columns_of(text);
  return *this;
}

Page& Page::tab_to(std::size_t column) {
  if (column_ > 0 && column_ >= column) end_line();
  return add(std::string(column - column_, ' '));
}

void Page::wrap(std::string_view text, Ink ink) {
  const std::size_t indent = column_;
  std::string line;
  for (const std::string_view word : split(text, ' ')) {
    if (!line.empty() && indent + columns_of(line) + 1 + columns_of(word) > width) {
      add(line, ink).end_line();
      tab_to(indent);
      line.clear();
    }
    line.append(line.empty() ? "" : " ").append(word);
  }
  add(line, ink).end_line();
}

void Page::end_line() {
  text_ += '\n';
  column_ = 0;
}

std::size_t columns_of(std::string_view text) {
  // wcwidth knows only the characters of the thread's locale.
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = ::uselocale(utf8);
  const std::string shown = printable(text);
  std::size_t columns = 0;
  for (std::string_view rest = shown;
       const auto point = rest.empty() ? std::nullopt : first_code_point(rest);) {
    // wcwidth returns -1 for an unknown character, which counts as one column.
    columns += std::abs(::wcwidth(static_cast<wchar_t>(point->value)));
    rest.remove_prefix(point->length);
  }
  ::uselocale(previous);
  return columns;
}

std::string to_minute(std::int64_t seconds) {
  return to_string(Instant{seconds}).substr(0, 16).replace(10, 1, " ");
}

}  // namespace singerlake
