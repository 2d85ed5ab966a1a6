#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter_or_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);
bool is_all_digits(std::string_view text);

constexpr std::optional<unsigned> hex_digit_value(char c) {
  if (is_digit(c)) return c - '0';
  const int letter = c | 0x20;  // In lower case.
  return letter >= 'a' && letter <= 'f' ? std::optional<unsigned>(letter - 'a' + 10) : std::nullopt;
}

// These three functions handle only ASCII letters, so that the locale cannot change a result.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Returns "a, b, c". A very long list is truncated, and ends with a count such as "and 12 more".
std::string list_for_people(std::span<const std::string> names);

// "1 chunk", "12,000 chunks"
std::string counted(std::uint64_t count, std::string_view noun);

// Returns the letters and digits of a name in lower case, so that names can be compared across
// naming styles: "Order-Items" gives "orderitems".
std::string letters_of(std::string_view name);
// Returns the Levenshtein distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b);
// Returns the candidate that `word` is most likely a misspelling of. `candidates` must not be
// empty.
std::string_view nearest_word(std::string_view word, std::span<const std::string> candidates);

// Returns at most the first `length` bytes of `text`, without splitting a UTF-8 character.
std::string_view first_bytes(std::string_view text, std::size_t length);
// Returns `text` for quoting in a message. A long text is truncated, and ends in "...".
std::string excerpt(std::string_view text);

// The same as ==, but faster in inner loops: the compiler turns this into a comparison of machine
// words, whereas == stays a function call.
template <std::size_t Size>
[[gnu::always_inline]] inline bool is_literally(
    std::string_view text, const char (&literal)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
  return text.size() == Size - 1 && __builtin_memcmp(text.data(), literal, Size - 1) == 0;
}

}  // namespace singerlake
