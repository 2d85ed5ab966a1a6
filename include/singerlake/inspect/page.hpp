#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace singerlake {

struct Terminal {
  bool has_colour = false;
  bool has_unicode = false;
};

// Builds a text report that is 80 columns wide. It escapes all text that it is given, so that a
// lake's contents cannot control the terminal.
class Page {
 public:
  static constexpr std::size_t width = 80;
  enum class Ink : std::uint8_t { plain, bold, faint, red, green, yellow };

  explicit Page(Terminal terminal) : terminal_(terminal) {}

  bool has_unicode() const { return terminal_.has_unicode; }

  Page& add(std::string_view text, Ink ink = Ink::plain);
  // Pads with spaces up to `column`. If the line has already reached it, this starts a new line.
  Page& tab_to(std::size_t column);
  // Adds text and ends the line. Long text breaks between words, and continues at the column where
  // it began.
  void wrap(std::string_view text, Ink ink = Ink::plain);
  void end_line();

  const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::string text_;
  std::size_t column_ = 0;
};

// Returns how many terminal columns the text takes after escaping.
std::size_t columns_of(std::string_view text);
// Formats a time as "2024-03-01 10:00", in UTC.
std::string to_minute(std::int64_t seconds);

}  // namespace singerlake
