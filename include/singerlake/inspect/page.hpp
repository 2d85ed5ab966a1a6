#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace singerlake {

struct Terminal {
  bool has_colour = false;
  bool has_unicode = false;
};

// Text for people, 80 columns wide. Whatever it is given, it escapes.
class Page {
 public:
  static constexpr std::size_t width = 80;
  enum class Ink : std::uint8_t { plain, bold, faint, red, green, yellow };

  explicit Page(Terminal terminal) : terminal_(terminal) {}

  bool has_unicode() const { return terminal_.has_unicode; }

  Page& add(std::string_view text, Ink ink = Ink::plain);
  // Pads to that column. Past it already, this goes on there in a new line.
  Page& tab_to(std::size_t column);
  // Breaks between words, and goes on under where it began. Ends the line.
  void wrap(std::string_view text, Ink ink = Ink::plain);
  void end_line();

  const std::string& text() const { return text_; }

 private:
  Terminal terminal_;
  std::string text_;
  std::size_t column_ = 0;
};

// The columns that text takes in a terminal, once escaped.
std::size_t columns_of(std::string_view text);
// "2024-03-01 10:00", in UTC.
std::string to_minute(std::int64_t seconds);

}  // namespace singerlake
