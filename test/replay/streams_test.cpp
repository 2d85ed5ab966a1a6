#include <fnmatch.h>

#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

TEST_CASE("streams are selected by name or glob", "[replay]") {
  TestLake lake;
  lake.add_chunk("orders", {1});
  lake.add_chunk("order_lines", {2});
  lake.add_chunk("what[1]", {3});
  lake.options.scope.streams.patterns = {"order*"};
  CHECK(lake.replay().outline() == "S 1 S 2");
  lake.options.scope.streams.patterns = {"what[1]", "orders"};
  CHECK(lake.replay().outline() == "S 1 S 3");

  lake.options.scope.streams.patterns = {"orders", "oders"};
  CHECK(lake.replay().output.empty());
  CHECK(lake.replay().error_text() ==
        "no stream matches 'oders'. The lake has: order_lines, orders, what[1]");
}

TEST_CASE("patterns match as if each were tried as a name and as a glob", "[replay]") {
  Chance chance(1);
  const auto words = [&] {
    Strings all(chance.below(4));
    for (std::string& word : all) {
      for (int left = chance.between(1, 3); left > 0; --left)
        word += chance.pick({'a', 'a', 'b', '*', '?', '[', ']', '\\'});
    }
    return all;
  };
  const auto matches = [](const std::string& pattern, const std::string& stream) {
    return pattern == stream || ::fnmatch(pattern.c_str(), stream.c_str(), 0) == 0;
  };
  for (int round = 0; round < 20'000; ++round) {
    const Strings given = words();
    const Strings streams = words();
    CAPTURE(given, streams);
    const StreamPatterns patterns(given);
    Strings unmatched = given;
    for (const std::string& stream : streams) {
      const auto is_match = [&](const std::string& pattern) { return matches(pattern, stream); };
      REQUIRE(patterns.matches(stream) == std::ranges::any_of(given, is_match));
      std::erase_if(unmatched, is_match);
    }
    REQUIRE(patterns.unmatched_in({streams.begin(), streams.end()}) == unmatched);
  }
}

TEST_CASE("an empty window is no error, and opens nothing", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1, 2});
  lake.options.scope.streams.patterns = {"s"};
  lake.options.scope.window.start = at(3);
  const Replayed replayed = lake.replay();
  CHECK(replayed.error_text() == "no error");
  CHECK(replayed.outline().empty());
  CHECK(lake.store.opened.empty());
}

TEST_CASE("the messages, not the files, name a stream", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("my_table", 1, 1),
           {schema_line("My Table"), record_line("My Table", 1, at(1))});
  const std::string old_users = lake.add_chunk("users", {2});
  lake.add_chunk("users", {3});

  lake.options.scope.streams.patterns = {"My Table"};
  CHECK(lake.replay().outline() == "S 1");
  CHECK_FALSE(lake.store.opened.contains(old_users));
  lake.options.scope.streams.patterns = {"my_table"};
  CHECK_HOLDS(lake.replay().error_text(), "The lake has: My Table, users");
}

TEST_CASE("a stream is whole even if some of it is filed under another spelling", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("my_users", 1, 1),
           {schema_line("My-Users"), record_line("My-Users", 1, at(1))});
  lake.add_chunk("My-Users", {2});
  const std::string other = lake.add_chunk("myusers", {3});
  const Json catalog = lake.discover();
  lake.store.opened.clear();
  for (const char* pattern : {"My-Users", "My-*"}) {
    lake.options.scope.streams.patterns = {pattern};
    CHECK(lake.replay().outline() == "S 1 2");
  }
  lake.options.use_catalog(catalog_from(catalog));
  CHECK(lake.replay().log.empty());
  CHECK(lake.sync().outline() == "S 1 2");
  CHECK(lake.sync().lines("RECORD").empty());
  CHECK_FALSE(lake.store.opened.contains(other));
}

TEST_CASE("a stream is found even within a folder that is named for another", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("a_b", 1, 1), {schema_line("a-b"), record_line("a-b", 1, at(1))});
  lake.add_chunk("a_b", {2});
  lake.add("raw/tap/u/u.singer", {schema_line("u"), schema_line("v"), record_line("v", 3, at(3))});
  lake.options.scope.streams.patterns = {"a-b", "v"};
  CHECK(lake.replay().outline() == "S 1 S 3");
}

TEST_CASE("one file may hold several streams", "[replay]") {
  TestLake lake;
  lake.add("dump/all.singer", {schema_line("b"), record_line("b", 2, at(1)), schema_line("a"),
                               record_line("a", 1, at(1)), schema_line("empty")});
  CHECK(lake.replay().outline() == "S 1 S 2 S");
  lake.options.scope.streams.patterns = {"a"};
  CHECK(lake.replay().outline() == "S 1");
}

}  // namespace singerlake::testing
