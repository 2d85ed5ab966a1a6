#include "singerlake/json/matcher.hpp"

#include <bit>
#include <cstring>

#include <endian.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "singerlake/base/assert.hpp"
#include "singerlake/json/check.hpp"

namespace singerlake::json {
namespace {

// Both tests return whether each of 32 bytes exceeds its `least` by at most its `range`.
struct PortableTest {
  static bool passes(const char* bytes, const std::uint8_t* least, const std::uint8_t* range) {
    using Half [[gnu::vector_size(16)]] = std::uint8_t;
    const auto load = [](const void* from) {
      Half half{};
      std::memcpy(&half, from, sizeof half);
      return half;
    };
    const auto failures = [&](std::size_t at) {
      return load(bytes + at) - load(least + at) > load(range + at);
    };
    const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(failures(0) | failures(16));
    return (words[0] | words[1]) == 0;
  }
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics): PortableTest serves other processors.
struct Avx2Test {
  [[gnu::target("avx2")]] static __m256i load(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }
  [[gnu::target("avx2")]] static bool passes(const char* bytes, const std::uint8_t* least,
                                             const std::uint8_t* range) {
    const __m256i excess = _mm256_subs_epu8(_mm256_sub_epi8(load(bytes), load(least)), load(range));
    return _mm256_testz_si256(excess, excess) != 0;
  }
};
// NOLINTEND(portability-simd-intrinsics)
#endif

// Each step waits for the scan before it, and most values are short. The next two functions find
// the end of a short value sooner than those in scan.hpp do.

[[gnu::always_inline]] inline const char* after_few_digits(const char* at, const char* end) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  std::uint64_t word = 0;
  if (end - at < 8) return after_digits(at, end);
  std::memcpy(&word, at, sizeof word);
  word = le64toh(word);
  // Only a byte that is no digit sets its top bit, or carries into the bytes after it.
  const std::uint64_t others =
      ((word - ('0' * each_byte)) | (word + ((0x7F - '9') * each_byte))) & (0x80 * each_byte);
  return others != 0 ? at + (std::countr_zero(others) >> 3) : after_digits(at + 8, end);
}

// Returns null if the text before the closing quote is not plain. The next step can begin as soon
// as the quote is found, while the processor still checks for that.
[[gnu::always_inline]] inline const char* after_short_text(const char* at, const char* end) {
  if (end - at < 32) return after_plain_text(at, end);
  const char* const quote = find_any<'"'>(at, at + 32);
  if (quote == at + 32) return after_plain_text(at, end);
  return after_plain_text(at, at + 32) < quote ? nullptr : quote;
}

}  // namespace

Matcher::Matcher(std::span<const std::string> between, std::span<const Pattern> parts,
                 [[maybe_unused]] CodePath path) {
  ASSERT(between.size() == parts.size() + 1);
  steps_.reserve(2 * between.size());
  parts_.reserve(parts.size());
  begin_step();
  for (std::size_t index = 0; index < parts.size(); ++index) {
    add_literal(between[index]);
    const Mark begin = mark();
    for (const Token& token : parts[index]) add(token);
    parts_.push_back({begin, mark()});
  }
  add_literal(between.back());
#ifdef __x86_64__
  if (uses_avx2(path)) match_ = match_with_avx2;
#endif
}

Matcher::Mark Matcher::mark() const {
  return {static_cast<std::uint32_t>(steps_.size() - 1), steps_.back().size};
}

void Matcher::add(const Token& token) {
  switch (token.kind) {
    case Token::Kind::punctuation:
    case Token::Kind::word:
      return add_literal(token.text);
    case Token::Kind::string:
      add_literal("\"");
      if (token.width == Token::varies) end_step(Scan::characters);
      add_bytes(Token::least_character, Token::greatest_character, token.width);
      return add_literal("\"");
    case Token::Kind::integer:
      return add_integer(token.width);
    case Token::Kind::decimal:
      add_integer(token.width);
      add_literal(".");
      if (token.fraction_width == Token::varies) end_step(Scan::digits);
      return add_bytes('0', '9', token.fraction_width);
    case Token::Kind::any:
      return end_step(Scan::value, token.depth);
  }
}

void Matcher::add_literal(std::string_view text) {
  for (const char c : text) add_bytes(c, c, 1);
}

void Matcher::add_bytes(char least, char greatest, std::size_t count) {
  for (; count > 0; --count) {
    if (steps_.back().size == Step::capacity) begin_step();
    Step& step = steps_.back();
    step.least[step.size] = least;
    step.range[step.size++] = static_cast<std::uint8_t>(greatest - least);
  }
}

void Matcher::add_integer(std::size_t width) {
  if (width == Token::varies) return end_step(Scan::integer);
  add_bytes(width == 1 ? '0' : '1', '9', 1);
  add_bytes('0', '9', width - 1);
}

void Matcher::end_step(Scan then, std::size_t depth) {
  ASSERT(depth <= max_depth);
  steps_.back().then = then;
  steps_.back().depth = static_cast<std::uint16_t>(depth);
  begin_step();
}

void Matcher::begin_step() {
  steps_.emplace_back().range.fill(0xFF);
}

template <typename Test>
[[gnu::always_inline]] inline std::size_t Matcher::match_with(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  // Scans may see the padding, so that they take the last values 16 bytes at a time too. A value
  // that runs into the padding leaves `at` past `end`, and is refused for that.
  const char* const padded_end = end + padding;
  Checker checker({at, padded_end});
  for (Step& step : steps_) {
    step.start = at;
    if (!Test::passes(at, step.least.data(), step.range.data())) return 0;
    at += step.size;
    const char* const begin = at;
    if (step.then == Scan::characters) {
      at = after_short_text(at, padded_end);
      if (at == nullptr) return 0;
    } else if (step.then == Scan::value) {
      at = checker.value(at, step.depth);
      if (at == nullptr) return 0;
      if ((*begin == '{' || *begin == '[') && find_any<'\n'>(begin, at) != at) return 0;
    } else if (step.then != Scan::nothing) {
      at = after_few_digits(at, padded_end);
      if (at == begin || (step.then == Scan::integer && *begin == '0' && at > begin + 1)) return 0;
    }
    if (at > end) return 0;
  }
  has_non_finite_number_ = checker.verdict.has_non_finite_number;
  return at - text.data();
}

std::size_t Matcher::match_portably(Matcher& self, std::string_view text) {
  return self.match_with<PortableTest>(text);
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,bmi2")]] std::size_t Matcher::match_with_avx2(Matcher& self,
                                                                      std::string_view text) {
  return self.match_with<Avx2Test>(text);
}
#endif

}  // namespace singerlake::json
