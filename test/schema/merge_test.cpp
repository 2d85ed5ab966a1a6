#include "singerlake/schema/merge.hpp"

#include <algorithm>

#include "singerlake/json/write.hpp"
#include "singerlake/schema/refs.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// Single quotes keep the tables readable.
Json schema(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return Json::parse(text);
}

Json with_property(const std::string& property) {
  return schema("{'properties':{'p':" + property + "}}");
}

struct Case {
  std::string older, newer, merged;
  bool widens = false;
};

void check_merges(const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    CAPTURE(each.older, each.newer);
    std::vector<Widening> widenings;
    const Json merged =
        merge_schemas(with_property(each.older), with_property(each.newer), widenings);
    CHECK(to_string(merged["properties"]["p"], JsonStyle::canonical) ==
          to_string(schema(each.merged), JsonStyle::canonical));
    CHECK(widenings.empty() != each.widens);
  }
}

}  // namespace

TEST_CASE("types join in an array", "[schema]") {
  check_merges({
      {"{'type':'integer'}", "{'type':'number'}", "{'type':'number'}", true},
      {"{'type':['null','integer']}", "{'type':'string'}", "{'type':['null','integer','string']}",
       true},
      {"{'type':'string'}", "{'type':['string','null']}", "{'type':['string','null']}"},
      {"{'type':'boolean'}", "{'type':'integer'}", "{'type':['boolean','integer','string']}", true},
      {"{'type':'string'}", "{}", "{}", true},
      {"{'type':'string'}", "true", "{}", true},
      {"{'anyOf':[{'type':'string','format':'date'},{'type':'null'}]}",
       "{'type':'string','format':'date'}", "{'type':['string','null'],'format':'date'}"},
      {"{'type':'string'}", "{'type':'object','properties':{'a':{'type':'integer'}}}",
       "{'type':['string','object'],'properties':{'a':{'type':'integer'}}}", true},
      {"{'type':'array','items':{'type':'integer'}}", "{'type':'array','items':{'type':'number'}}",
       "{'type':'array','items':{'type':'number'}}", true},
  });
}

TEST_CASE("constraints widen, or go", "[schema]") {
  check_merges({
      {"{'type':'string','format':'date-time'}", "{'type':'string'}", "{'type':'string'}", true},
      {"{'type':'string','format':'date'}", "{'type':'integer'}", "{'type':['string','integer']}",
       true},
      {"{'maxLength':5,'minLength':2}", "{'maxLength':10,'minLength':3}",
       "{'maxLength':10,'minLength':2}"},
      {"{'maximum':99999999999999999999999999999999999999,'multipleOf':0.1}",
       "{'maximum':99999999999999999999999999999999999998,'multipleOf':0.01}",
       "{'maximum':99999999999999999999999999999999999999,'multipleOf':0.01}", true},
      {"{'multipleOf':0.01}", "{'multipleOf':0.0001}", "{'multipleOf':0.0001}", true},
      {"{'multipleOf':0.01}", "{'multipleOf':1e-38}", "{}", true},
      {"{'multipleOf':2}", "{'multipleOf':3}", "{}"},
      {"{'type':'integer','format':'date-time'}", "{'type':'string','format':'date-time'}",
       "{'type':['integer','string']}", true},
      {"{'maximum':1,'exclusiveMaximum':true}", "{'maximum':2,'exclusiveMaximum':true}",
       "{'maximum':2}"},
      {"{'enum':['a','b']}", "{'const':'c'}", "{'enum':['a','b','c']}"},
      {"{'enum':['a'],'pattern':'a','title':'T'}", "{'pattern':'b'}", "{'title':'T'}"},
      {"{'if':{'minimum':1},'then':false}", "{'if':{'minimum':2},'then':false}", "{}"},
  });
}

TEST_CASE("a column's size widens, with a warning", "[schema]") {
  check_merges({
      {"{'precision':18,'scale':2}", "{'precision':18,'scale':4}", "{'precision':20,'scale':4}",
       true},
      {"{'precision':10}", "{'precision':10,'scale':2}", "{'precision':12,'scale':2}", true},
      {"{'precision':10,'scale':2}", "{'scale':2}", "{}", true},
      {"{'precision':10,'scale':2}", "{'type':'null'}", "{'precision':10,'scale':2}"},
      {"{'precision':9,'title':'T'}", "{'precision':9}", "{'precision':9,'title':'T'}"},
      {"{'type':'integer','minimum':0,'maximum':9}", "{'type':'integer','minimum':0,'maximum':99}",
       "{'type':'integer','minimum':0,'maximum':99}"},
      {"{'type':'integer','minimum':0,'maximum':9}", "{'type':'integer'}", "{'type':'integer'}",
       true},
  });
}

TEST_CASE("a choice that no version changes keeps its branches", "[schema]") {
  const std::string time = "{'type':'string','format':'date-time'}";
  const std::string lenient = "{'anyOf':[" + time + ",{'type':['string','null']}]}";
  const std::string either = "{'oneOf':[{'type':'object'},{'type':'string'}]}";
  const std::string or_null = "{'oneOf':[{'type':'object'},{'type':'string'},{'type':'null'}]}";
  check_merges({
      {lenient, "{'type':'null'}", lenient},
      {lenient, "{'description':'When'," + lenient.substr(1), lenient},
      {"{'type':'null'}", either, or_null},
      {either, or_null, or_null},
      {or_null, either, or_null},
      {"{'anyOf':[{'type':['null','integer'],'enum':[1]}]}", "{'type':'null'}",
       "{'anyOf':[{'type':['null','integer'],'enum':[1]},{'type':'null'}]}"},
      {"{'oneOf':[{'enum':[null]},{'type':'string'}]}", "{'type':'null'}", "{}"},
      {lenient, "{'anyOf':[" + time + ",{'type':'integer'}]}",
       "{'type':['string','null','integer']}", true},
  });
}

TEST_CASE("a property that a version lacks becomes nullable, at every depth", "[schema]") {
  check_merges({
      {"{'properties':{'a':{'type':'string','enum':['x'],'maxLength':1}},'required':['a','b']}",
       "{'properties':{'b':{'type':'integer'}},'required':['b']}",
       "{'properties':{'a':{'type':['string','null'],'enum':['x',null],'maxLength':1},"
       "'b':{'type':['null','integer']}},'required':['b']}"},
      {"{'properties':{'a':{'type':'object','properties':{'b':{'type':'string'}},'required':['b']}}"
       "}",
       "{'properties':{},'additionalProperties':false}",
       "{'properties':{'a':{'type':['object','null'],'properties':{'b':{'type':'string'}},"
       "'required':['b']}}}"},
      {"{'properties':{'a':{'type':'string'}}}",
       "{'type':'object','additionalProperties':{'type':'integer'}}",
       "{'properties':{'a':{'type':['string','null','integer']}}}", true},
  });
}

TEST_CASE("local references are followed", "[schema]") {
  std::vector<Widening> widenings;
  const auto version = [](const std::string& type) {
    return schema(
        "{'properties':{'p':{'$ref':'#/definitions/a~1b'}},'definitions':{'a/b':{'type':'" + type +
        "'}}}");
  };
  CHECK(merge_schemas(version("integer"), version("number"), widenings) ==
        with_property("{'type':'number'}"));
  REQUIRE(widenings.size() == 1);
  CHECK(widenings[0].property + ' ' + widenings[0].from + ' ' + widenings[0].to ==
        "p integer number");

  const Json recursive = schema("{'type':'object','properties':{'next':{'$ref':'#'},'$ref':{}}}");
  CHECK(inline_references(recursive) ==
        schema("{'type':'object','properties':{'next':{'type':'object'},'$ref':{}}}"));
  const Json remote = with_property("{'$ref':'https://example.com/a.json'}");
  CHECK(inline_references(remote) == remote);
}

TEST_CASE("references that double at each step do not explode", "[schema]") {
  std::string definitions = "'60':{'type':'string'}";
  for (int i = 0; i < 60; ++i) {
    const std::string next = "{'$ref':'#/$defs/" + std::to_string(i + 1) + "'}";
    definitions += ",'" + std::to_string(i) + "':{'properties':{'a':";
    definitions.append(next).append(",'b':").append(next).append("}}");
  }
  const Json bomb = schema("{'$ref':'#/$defs/0','$defs':{" + definitions + "}}");
  CHECK(to_string(inline_references(bomb)).size() < 1'000'000);
}

}  // namespace singerlake::testing
