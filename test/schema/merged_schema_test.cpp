#include "singerlake/schema/merged_schema.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

Json random_version(Chance& chance) {
  Json properties = Json::object();
  for (int count = chance.between(0, 3); count > 0; --count) {
    properties.set(
        std::to_string(chance.below(9)),
        Json::parse(chance.pick(
            {R"({"type":"integer"})", R"({"type":["string","null"],"format":"date-time"})",
             R"({"enum":[1]})", R"({"enum":["a",1]})", "{}", "false", R"({"$ref":"#/$defs/n"})",
             R"({"anyOf":[{"type":"string"},{"type":"number"}]})",
             R"({"type":"array","items":{"type":"boolean"}})",
             R"({"type":"object","properties":{"x":{"type":"number"}},"required":["x"]})"})));
  }
  Json version = Json::parse(
      !chance.one_in(3)
          ? R"({"type":"object","$defs":{"n":{"type":"number"}}})"
          : chance.pick({"{}", R"({"type":"null"})", R"({"type":"object","required":["1"]})",
                         R"({"additionalProperties":{"type":"string"}})",
                         R"({"patternProperties":{"a":{"type":"boolean"}}})"}));
  if (!chance.one_in(9)) version.set("properties", properties);
  return chance.one_in(9) ? Json::object({{"anyOf", Json::array({version})}}) : version;
}

}  // namespace

TEST_CASE("merging only the unsettled properties gives the whole merge", "[schema]") {
  for (int seed = 0; seed < scaled(150); ++seed) {
    Chance chance(seed);
    Json expected = random_version(chance);
    MergedSchema merged(expected);
    for (int step = 0; step < 15; ++step) {
      const Json version = random_version(chance);
      std::vector<Widening> all;
      std::vector<Widening> found;
      const Json before = std::exchange(expected, merge_schemas(expected, version, all));
      INFO(to_string(before) + '\n' + to_string(version));
      REQUIRE(merged.add(version, found) == (expected != before));
      REQUIRE(to_string(merged.schema()["properties"]) == to_string(expected["properties"]));
      REQUIRE(merged.schema() == expected);
      REQUIRE(found.size() == all.size());
    }
  }
}

}  // namespace singerlake::testing
