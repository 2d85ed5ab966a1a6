#include "singerlake/schema/validator.hpp"

#include <algorithm>

#include "singerlake/json/write.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

std::string verdict(std::string_view schema, std::string_view value) {
  const auto violation = RecordValidator(Json::parse(schema)).check(value);
  return violation ? violation->describe() : "valid";
}

}  // namespace

TEST_CASE("validation is exact", "[schema]") {
  struct Case {
    const char* schema;
    const char* valid;
    const char* invalid;
  };
  for (
      const auto& [schema, valid, invalid] : std::initializer_list<Case>{
          {R"({"multipleOf":0.01})", "0.07", "0.075"},
          {R"({"multipleOf":1e-38})", "12345678901234567890.123", "1e-39"},
          {R"({"multipleOf":3})", "3e400", "1e400"},
          {R"({"multipleOf":1024})", "1e400", "1e9"},
          {R"({"type":"integer"})", "123456789012345678901234567890", "1.5"},
          {R"({"type":"integer"})", "1.0", "NaN"},
          {R"({"maximum":9007199254740992})", "9007199254740992.0", "9007199254740993"},
          {R"({"minimum":0,"exclusiveMinimum":true})", "1e-400", "-0"},
          {R"({"exclusiveMaximum":1e38})", "99999999999999999999999999999999999999", "1e38"},
          {R"({"enum":[9007199254740992,"a"]})", "9.007199254740992e15", "9007199254740993"},
          {R"({"uniqueItems":true})", "[9007199254740992,9007199254740993]",
           R"([{"a":1},{"a":1.0}])"},
          {R"({"minLength":3,"maxLength":3})", R"("\u0000é\ud83d\ude00")", R"("ab")"},
          {R"({"pattern":"^\\u00e9\\d+$"})", R"("é12")", R"("e12")"},
          {R"({"oneOf":[{"type":"string","format":"date"},{"type":"string","format":"date-time"}]})",
           R"("2024-03-01")", "1"},
          {R"({"type":"string","not":{"format":"email"}})", R"("a")", "1"},
          {R"({"oneOf":[{"type":"integer"},{"minimum":2}]})", "1", "3"},
          {R"({"pattern":"^\\s+$"})", R"("\u00a0\u000b\ufeff\u2003 ")", R"("\u200b")"},
          {R"({"pattern":"^[\\S]+[^\\s]\\S$"})", R"("a\u200bé")", R"("a\u00a0é")"},
          {R"({"pattern":"^.[^]$"})", R"("a\n")", R"("\ra")"},
          {R"j({"pattern":"^(?<face>\\ud83d\\ude00)\\cJ[\\b[:]$"})j", R"("😀\n[")", R"("😀\na")"},
          {R"({"properties":{"a":{"type":"null"}}})", R"({"a":1,"a":null})", R"({"a":null,"a":1})"},
          {R"({"required":["a","b"],"maxProperties":2})", R"({"b":1,"\u0061":1})", R"({"a":1})"},
          {R"({"dependencies":{"a":["b"],"c":{"minProperties":2}}})", R"({"b":1,"c":1})",
           R"({"c":1})"},
          {R"({"if":{"const":1},"then":false,"else":{"type":"number"}})", "2", "1.0"},
          {R"({"contains":{"type":"null"},"maxItems":2})", "[1,null]", "[1]"},
          {R"({"items":[{}],"additionalItems":false})", "[1]", "[1,2]"},
          {R"({"propertyNames":{"maxLength":1}})", R"({"a":1})", R"({"ab":1})"},
          {R"({"prefixItems":[{"type":"null"}],"items":{"type":"string"}})", R"([null,"a"])",
           R"(["a"])"},
          {R"({"properties":{"a":{"$ref":"#/definitions/n"},"b":false},"definitions":{"n":{"type":"number"}}})",
           R"({"a":1})", R"({"b":1})"},
          {R"({"properties":{"a":{}},"patternProperties":{"^x":{}},"additionalProperties":false})",
           R"({"a":1,"xy":1})", R"({"y":1})"},
      }) {
    INFO(schema);
    CHECK(verdict(schema, valid) == "valid");
    CHECK_HOLDS(verdict(schema, invalid), "breaks its schema");
  }
  CHECK_HOLDS(verdict(R"({"properties":{"a":{"items":{"type":"null"}}}})", R"({"a":[null,1]})"),
              "the record's a.1 breaks");
}

TEST_CASE("a record may list its properties in any order", "[schema]") {
  const std::string_view schema = R"({"required":["c","a","c"],"properties":
      {"a":{"const":"a"},"b":{"const":"b"},"c":{"const":"c"}}})";
  std::string names = "abcx";
  do {
    // The record has only the first three names, and one of them may have a wrong value.
    for (const char wrong : {'a', 'b', 'c', 'x'}) {
      Json record = Json::object();
      for (const char name : names.substr(0, 3))
        record.set(std::string{name}, Json::string(name == wrong ? "?" : std::string{name}));
      const char absent = names.back();
      const std::string found = verdict(schema, to_string(record));
      INFO(to_string(record));
      if (absent == 'a' || absent == 'c') {
        CHECK_HOLDS(found, std::string("the required property '") + absent + "' is missing");
      } else if (wrong == absent || wrong == 'x') {
        CHECK(found == "valid");
      } else {
        CHECK_HOLDS(found, std::string("the record's ") + wrong + " breaks");
      }
    }
  } while (std::ranges::next_permutation(names).found);
}

TEST_CASE("what cannot be checked lets a value through, and is named", "[schema]") {
  for (const char* schema :
       {R"({"$ref":"http://127.0.0.1:1/x"})", R"({"not":{"$ref":"other.json"}})",
        R"({"pattern":"(?=x)y"})", R"({"type":"date-time"})", R"({"required":true})",
        R"({"multipleOf":0})"}) {
    INFO(schema);
    CHECK(verdict(schema, R"("a")") == "valid");
    CHECK_HOLDS(RecordValidator(Json::parse(schema)).warning("s").value_or(""),
                "not validated against");
  }
  CHECK(verdict(R"({"$ref":"#"})", "1") == "valid");
  CHECK(verdict(R"({"format":"date-time"})", R"("2024-03-01 10:00")") == "valid");
}

TEST_CASE("properties that repeat a schema are each checked by it", "[schema]") {
  const char* repeated =
      R"({"properties":{"a":{"maximum":1},"b":{"maximum":2},"c":{"maximum":1}}})";
  CHECK(verdict(repeated, R"({"a":1,"b":2,"c":1})") == "valid");
  CHECK_HOLDS(verdict(repeated, R"({"a":1,"b":2,"c":2})"), "the record's c breaks");
  // The pattern cannot be checked in either place, so `not` must refuse nothing.
  CHECK(verdict(R"({"allOf":[{"properties":{"a":{"pattern":"(?=x)y"}}}],
                    "not":{"properties":{"b":{"pattern":"(?=x)y"}}}})",
                R"({"b":"z"})") == "valid");
}

TEST_CASE("a pattern survives a long string", "[schema]") {
  const std::string text = '"' + std::string(2'000'000, 'a') + '"';
  CHECK(verdict(R"({"pattern":"^(a|b)*$"})", text) == "valid");
  CHECK_HOLDS(verdict(R"({"pattern":"(a+)+b"})", text), "pattern");
  CHECK(verdict(R"({"patternProperties":{".+":{"type":"null"}}})", '{' + text + ":null}") ==
        "valid");
}

}  // namespace singerlake::testing
