#include "singerlake/json/check.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/json/write.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {

TEST_CASE("the check accepts what Python writes", "[json]") {
  for (const char* text :
       {"{}", " [ ] ", "0", "-0.0e-0", "1E+400", "123456789012345678901234567890", R"("\ud800")",
        R"("\u0000")", "\"\xF0\x9F\x98\x80\"", R"({"a":{"b":[1,true,null,"\\"]}})"}) {
    CAPTURE(text);
    const json::Verdict verdict = json::check(text);
    CHECK_FALSE(verdict.flaw);
    CHECK_FALSE(verdict.has_non_finite_number);
  }
  for (const char* text : {"NaN", "[Infinity]", R"({"a":-Infinity})"}) {
    CHECK((!json::check(text).flaw && json::check(text).has_non_finite_number));
  }
}

TEST_CASE("the check refuses everything else", "[json]") {
  for (const char* text : {"",
                           "tru",
                           "01",
                           "[1}",
                           "[1,]",
                           "{,}",
                           R"({"a"})",
                           R"({"a":1,})",
                           "{a:1}",
                           "'a'",
                           "1.",
                           ".5",
                           "+1",
                           "1e",
                           "-",
                           "nan",
                           "-NaN",
                           "{} {}",
                           "\"a",
                           "\"\t\"",
                           R"("\x")",
                           R"("\u12g4")",
                           "\"\xE9\"",
                           "\"\xED\xA0\x80\"",
                           "\"\xC0\xAF\""}) {
    CAPTURE(text);
    CHECK(json::check(text).flaw);
  }
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK_FALSE(json::check(nested(1000)).flaw);
  CHECK(json::check(nested(1001)).flaw);
  CHECK(json::check(nested(1'000'000)).flaw);
}

TEST_CASE("parts are found without being misled by strings", "[json]") {
  Strings found;
  const std::string object = R"( { "a\"" : "}\\" ,"b":[{"]":"\\\"["}, 2] , "c":-1.5e3,"d":{ } } )";
  for (json::Parts parts(object); const auto part = parts.next();) {
    found.push_back(std::string(part->quoted_key) + '=' + std::string(part->value));
  }
  CHECK(found ==
        Strings{R"("a\""="}\\")", R"("b"=[{"]":"\\\"["}, 2])", R"("c"=-1.5e3)", R"("d"={ })"});
  CHECK_FALSE(json::Parts("[ ]").next());
}

TEST_CASE("a document keeps its numbers, its order and its odd strings", "[json]") {
  const std::string text =
      R"({"z":99999999999999999999999999999999999999,"a":[1.10,1E+400,null],"s":"\ud800\u0000\"\n"})";
  CHECK(to_string(Json::parse(text)) == text);
  CHECK(Json::parse(R"("\ud83d\ude00\u00e9\/")").text() == "\xF0\x9F\x98\x80\xC3\xA9/");
  CHECK(to_string(Json::parse(R"({"b":1,"a":2,"b":3})"), JsonStyle::canonical) ==
        R"({"a":2,"b":3})");
  CHECK(to_string(Json::parse(R"({"a":[1],"b":{}})"), JsonStyle::pretty) ==
        "{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}");
  CHECK(Json::parse(R"({"a":1,"b":2})") == Json::parse(R"({ "b":2, "a":1 })"));
  CHECK(Json::parse(R"({"a":1})") != Json::parse(R"({"a":"1"})"));
  CHECK_HOLDS(error_of([] { Json::parse("{\n  \"a\": 1,\n}"); }), "line 3, column 1");
}

TEST_CASE("numbers compare exactly", "[json]") {
  const Strings ascending{"-Infinity",
                          "-1e400",
                          "-10",
                          "-9.5",
                          "-0.001",
                          "0",
                          "1e-400",
                          "0.5",
                          "99999999999999999999999999999999999998",
                          "99999999999999999999999999999999999999",
                          "1E+38",
                          "Infinity"};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = 0; j < ascending.size(); ++j) {
      CAPTURE(ascending[i], ascending[j]);
      CHECK((json::compare_numbers(ascending[i], ascending[j]) == (i <=> j)));
    }
  }
  CHECK(std::is_eq(json::compare_numbers("1.50e2", "150")));
  CHECK(std::is_eq(json::compare_numbers("-0.0", "0")));
}

}  // namespace singerlake::testing
