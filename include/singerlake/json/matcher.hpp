#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/code_path.hpp"
#include "singerlake/json/pattern.hpp"

namespace singerlake::json {

// Checks texts against a sequence of patterns, and finds the part that each of them matched.
//
// It works in steps. A step tests up to 32 bytes at once, each against its own range: a byte of
// punctuation must be itself, and a digit must lie between '0' and '9'. It may then scan one value
// whose width varies.
class Matcher {
 public:
  // This many readable bytes must follow each text.
  static constexpr std::size_t padding = 32;

  // Makes a matcher that matches nothing.
  Matcher() = default;
  // The text must consist of between[0], parts[0], between[1] and so on, up to between.back().
  Matcher(std::span<const std::string> between, std::span<const Pattern> parts,
          CodePath path = CodePath::fastest);

  // Returns the size of the start of `text` that matches, or 0 if none does.
  std::size_t match(std::string_view text) { return match_(*this, text); }

  // These two describe the last call to match(), which must have succeeded.
  std::string_view part(std::size_t index) const {
    return {address_of(parts_[index].begin), address_of(parts_[index].end)};
  }
  bool has_non_finite_number() const { return has_non_finite_number_; }

 private:
  enum class Scan : std::uint8_t { nothing, characters, integer, digits, value };
  struct Step {
    static constexpr std::size_t capacity = padding;
    // A byte passes if it exceeds `least` by at most `range`. Past `size`, every byte passes.
    alignas(capacity) std::array<std::uint8_t, capacity> least{};
    alignas(capacity) std::array<std::uint8_t, capacity> range{};
    const char* start = nullptr;  // Where the step began in the last text.
    std::uint32_t size = 0;
    std::uint16_t depth = 0;
    Scan then = Scan::nothing;
  };
  struct Mark {
    std::uint32_t step;
    std::uint32_t offset;
  };
  struct Part {
    Mark begin;
    Mark end;
  };

  const char* address_of(Mark mark) const { return steps_[mark.step].start + mark.offset; }
  Mark mark() const;
  void add(const Token& token);
  void add_literal(std::string_view text);
  void add_bytes(char least, char greatest, std::size_t count);
  void add_integer(std::size_t width);
  void end_step(Scan then, std::size_t depth = 0);
  void begin_step();

  template <typename Test>
  std::size_t match_with(std::string_view text);
  static std::size_t match_portably(Matcher& self, std::string_view text);
  static std::size_t match_with_avx2(Matcher& self, std::string_view text);

  std::size_t (*match_)(Matcher&, std::string_view) = match_portably;
  std::vector<Step> steps_;
  std::vector<Part> parts_;
  bool has_non_finite_number_ = false;
};

}  // namespace singerlake::json
