#include "singerlake/json/list_splitter.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/json/write.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {

TEST_CASE("a change to one copy of a Json reaches no other", "[json]") {
  Chance chance(1);
  std::vector<Json> copies(4, Json::parse(R"({"a":{"x":[1]},"b":{"x":[1]}})"));
  for (int step = 0; step < 3000; ++step) {
    Strings before;
    for (const Json& each : copies) before.push_back(to_string(each));
    const std::size_t changed = chance.below(copies.size());
    const std::size_t other = (changed + 1) % copies.size();
    const std::string key = std::to_string(chance.below(60));

    // The reference is taken before the copy is made, and used after it.
    Json& part = *copies[changed].find(chance.pick({"a", "b"}));
    if (chance.one_in(9)) {
      copies[other] = copies[changed];
      before[other] = before[changed];
    }
    if (chance.one_in(4)) {
      part.erase(key);
      REQUIRE(!part.contains(key));
    } else if (chance.one_in(9)) {
      for (const auto& member : part.edit_members()) member.value = Json::integer(step);
    } else if (chance.one_in(9)) {
      const std::size_t count = part.contains(key) ? 1 : 0;
      REQUIRE(part.erase_if([&](const Json::Member& each) { return each.key == key; }) == count);
    } else {
      part.set(key, Json::integer(step));
      REQUIRE(part[key].as_integer() == step);
    }
    for (const auto& [name, value] : part.members()) REQUIRE(&part[name] == &value);
    for (std::size_t i = 0; i < copies.size(); ++i)
      REQUIRE((i == changed || to_string(copies[i]) == before[i]));
  }
}

TEST_CASE("a list that is read in pieces gives the items and the errors of the whole", "[json]") {
  const std::string sound = R"({"a": {"list": [{"no": 1}]}, "b": "list", "list": [
    {"x": "}\"\\", "y": [{}]}, {},
    {"z": {
      "list": [1]}}, 7], "c": [{"no": 2}]})";
  Chance chance(1);
  for (int round = 0; round < 400; ++round) {
    std::string text = sound;
    if (round > 0) text.erase(chance.below(text.size()), 1);
    Json items = Json::array();
    const std::string error = error_of([&] {
      json::ListSplitter splitter("list", [&](const Json& item) { items.items().push_back(item); });
      for (std::size_t at = 0; at < text.size(); at += 3) splitter.add(text.substr(at, 3));
      splitter.finish();
    });
    INFO(text);
    REQUIRE(error == error_of([&] { Json::parse(text); }));
    if (error == "no error") REQUIRE(items.items() == Json::parse(text)["list"].items());
  }
}

TEST_CASE("a list that is written item by item is spelled as the whole would be", "[json]") {
  for (const char* list : {"[]", R"([{"a": [1]}])", "[1, {}, [2]]"}) {
    const Json items = Json::parse(list);
    std::string text;
    CallingSink out([&](std::string_view piece) { text += piece; });
    std::size_t next = 0;
    write_pretty_with_list(
        Json::parse(R"({"x": [1]})"), std::vector<std::string_view>{"y", "z"},
        [&] {
          return next < items.items().size() ? std::optional(items.items()[next++]) : std::nullopt;
        },
        out);
    const Json whole = Json::parse(R"({"x": [1], "y": {"z": )" + std::string(list) + "}}");
    CHECK(text == to_string(whole, JsonStyle::pretty) + '\n');
  }
}

}  // namespace singerlake::testing
