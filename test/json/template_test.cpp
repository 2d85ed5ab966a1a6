#include "singerlake/json/template.hpp"

#include "singerlake/json/check.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// Each family has values that one pattern could describe, and some that it just could not.
Strings family_of_values(Chance& chance) {
  return chance.pick<Strings>({
      {"7", "0", "12", "90", "1234567890123456789012345678901234567", "-3", "1e5"},
      {"1.5", "0.25", "10.00", "1.5e3", "-0.5", "2"},
      {R"("GB")", R"("US")", R"("gb")", R"("")", R"("A B")", R"("\"")", "\"\xC3\xA9\""},
      {R"("2024-03-01T09:19:31.134284+00:00")", R"("a text of more than thirty-two bytes, too")"},
      {"null", "true", "false", "NaN", "3"},
      {R"({"a":1,"b":"X"})", R"({"a":22,"b":null})", R"({"a":[1],"b":"X"})", R"({"b":1,"a":"X"})"},
      {"[1, 2]", "[10, 2.5]", "[1,2]", "[]", R"([{"a" : true}, "a:"])"},
  });
}

std::string mangled(std::string text, Chance& chance) {
  const std::string_view bytes = "{}[]\",:\\ 0019.-eEtn#/!Z\t\x01\x7F\xC3";
  return text.replace(chance.below(text.size()), chance.below(2), chance.below(2),
                      bytes[chance.below(bytes.size())]);
}

// A text, and behind it the readable bytes that a matcher needs.
struct Padded {
  Padded(const std::string& unpadded, char padding)
      : bytes(unpadded + std::string(json::Matcher::padding, padding)),
        text(bytes.data(), unpadded.size()) {}
  std::string bytes;
  std::string_view text;
};

}  // namespace

TEST_CASE("a pattern matches the values that it has seen, and nothing invalid", "[json]") {
  const CodePath path = GENERATE(CodePath::fastest, CodePath::portable);
  const Strings between{R"({"k":)", "}"};
  Chance chance(1);
  int mangled_matches = 0;
  for (int round = 0; round < scaled(400); ++round) {
    const Strings family = family_of_values(chance);
    Strings seen{family[chance.below(family.size())]};
    json::Pattern pattern = json::pattern_of(seen.front(), 1);
    for (int more = chance.between(0, 2); more > 0; --more)
      json::widen(pattern, seen.emplace_back(family[chance.below(family.size())]), 1);
    json::Matcher matcher(between, {&pattern, 1}, path);

    for (int i = 0; i < 60; ++i) {
      const std::string& value = seen[i % seen.size()];
      const bool is_mangled = i >= 3;
      const std::string whole = between[0] + (is_mangled ? mangled(value, chance) : value) + "}";
      const Padded padded(whole, chance.pick({'"', '0', '}'}));
      CAPTURE(seen, whole);
      const std::size_t size = matcher.match(padded.text);
      REQUIRE((is_mangled || size == whole.size()));
      if (size == 0) continue;
      mangled_matches += is_mangled ? 1 : 0;
      const json::Verdict verdict = json::check(padded.text.substr(0, size));
      REQUIRE_FALSE(verdict.flaw);
      REQUIRE(matcher.has_non_finite_number() == verdict.has_non_finite_number);
      REQUIRE(matcher.part(0) == whole.substr(between[0].size(), size - between[0].size() - 1));
    }
  }
  CHECK(mangled_matches > scaled(1000));
}

TEST_CASE("a value of any width is checked in each of its bytes", "[json]") {
  const CodePath path = GENERATE(CodePath::fastest, CodePath::portable);
  const bool is_string = GENERATE(true, false);
  const auto value_of = [&](std::size_t width) {
    return is_string ? '"' + std::string(width, 'a') + '"' : std::string(width, '9');
  };
  json::Pattern pattern = json::pattern_of(value_of(1), 1);
  json::widen(pattern, value_of(2), 1);
  json::Matcher matcher(Strings{"[", "]"}, {&pattern, 1}, path);
  for (std::size_t width = 1; width < 70; ++width) {
    const std::string whole = '[' + value_of(width) + ']';
    REQUIRE(matcher.match(Padded(whole, '"').text) == whole.size());
    for (std::size_t at = 0; at < width; ++at) {
      for (const char wrong : std::string_view(is_string ? "\"\\\x1F\x80\xFF" : "/:\x01\xB9\xFF")) {
        std::string damaged = whole;
        damaged[at + (is_string ? 2 : 1)] = wrong;
        CAPTURE(damaged);
        REQUIRE(matcher.match(Padded(damaged, '"').text) == 0);
      }
    }
  }
}

TEST_CASE("what a template has learned changes no answer", "[json]") {
  const std::string_view sample = R"({"a":1,"b":2})";
  const std::array holes{sample.substr(5, 1), sample.substr(11, 1)};
  Chance chance(2);
  for (int round = 0; round < scaled(40); ++round) {
    const Strings a = family_of_values(chance);
    const Strings b = family_of_values(chance);
    json::Template learning(sample, holes, 1);
    const Padded first(std::string(sample), '"');
    for (std::size_t i = 1; i < json::Template::fits_before_learning; ++i) learning.fit(first.text);
    for (int i = 0; i < 200; ++i) {
      const auto any_of = [&](const Strings& family) {
        return family[chance.one_in(10) ? chance.below(family.size()) : 0];
      };
      const std::string whole = R"({"a":)" + any_of(a) + R"(,"b":)" + any_of(b) + "}";
      const bool is_mangled = i > 0 && chance.one_in(2);
      const Padded padded(is_mangled ? mangled(whole, chance) : whole, '"');
      CAPTURE(padded.text);
      json::Template fresh(sample, holes, 1);
      const std::size_t size = fresh.fit(padded.text);
      REQUIRE(learning.fit(padded.text) == size);
      for (std::size_t hole = 0; size > 0 && hole < holes.size(); ++hole) {
        REQUIRE(learning.value(hole) == fresh.value(hole));
        REQUIRE(learning.is_string_without_escapes(hole) == fresh.is_string_without_escapes(hole));
      }
    }
  }
}

TEST_CASE("a template takes a new kind of value in each of many holes in turn", "[json]") {
  const auto text_with_string_in = [](int special) {
    std::string text;
    for (int hole = 0; hole < 100; ++hole) text += hole == special ? R"(,"a":"x")" : R"(,"a":123)";
    return "{" + text.substr(1) + "}";
  };
  const Padded sample(text_with_string_in(-1), '\0');
  std::vector<std::string_view> holes;
  for (json::Parts parts(sample.text); const auto part = parts.next();)
    holes.push_back(part->value);
  json::Template fitted(sample.text, holes, 1);
  for (std::size_t i = 0; i < json::Template::fits_before_learning; ++i) fitted.fit(sample.text);
  for (int hole = 0; hole < 100; ++hole) {
    const Padded padded(text_with_string_in(hole), '\0');
    REQUIRE(fitted.fit(padded.text) == padded.text.size());
    REQUIRE(fitted.value(hole) == R"("x")");
  }
}

TEST_CASE("a value cannot fit by going on in the next line", "[json]") {
  const std::string_view sample = R"({"a":1})";
  json::Template fitted(sample, std::array{sample.substr(5, 1)}, 1);
  CHECK(fitted.fit(Padded("{\"a\":[1, 2]}\n{", '\0').text) == 12);
  CHECK(fitted.fit(Padded("{\"a\":[1,\n2]}\n{", '\0').text) == 0);
}

}  // namespace singerlake::testing
