#include "singerlake/json/write.hpp"

#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

std::string record_of(const std::string& members) {
  return R"({"type":"RECORD","stream":"s","record":{)" + members +
         R"(},"time_extracted":"2024-03-01T00:00:01Z"})";
}

void fill_with_renames(TestLake& lake) {
  lake.options.transform.renames =
      Renames(Json::parse(R"({"s":{"stream":"t","properties":{"Id":"id"}}})"));
  lake.add(chunk_key("s", 1, 1),
           {schema_line("s", R"({"Id":{"type":"integer"}})", R"(["Id"])"),
            record_of(R"("\u0049d" : 1.10,"in":{"Id":0})"), activation_line("s", 1)});
  lake.add(chunk_key("s", 2, 2),
           {schema_line("s", R"({"id":{"type":"integer"}})"), record_line("s", 2, at(2))});
}

}  // namespace

TEST_CASE("renames reach discovery, schemas, keys and records, but not bookmarks", "[replay]") {
  TestLake lake;
  fill_with_renames(lake);
  const Json catalog = lake.discover();
  const Json& entry = catalog["streams"].items().at(0);
  CHECK(entry["tap_stream_id"].text() == "s");
  CHECK(entry["stream"].text() == "t");
  CHECK(to_string(entry["schema"]["properties"]) == R"({"id":{"type":"integer"}})");

  lake.options.use_catalog(catalog_from(catalog));
  lake.options.scope.streams.patterns = {"s"};
  const Replayed replayed = lake.sync();
  CHECK(replayed.outline() == "S 1.10 A1 2");
  CHECK_HOLDS(replayed.lines("SCHEMA").at(0), R"("key_properties":["id"])");
  CHECK_HOLDS(replayed.lines("RECORD").at(0),
              R"("stream":"t","record":{"id" : 1.10,"in":{"Id":0}})");
  CHECK(replayed.output.find(R"("stream":"s")") == std::string::npos);
  CHECK(lake.state.bookmarks().contains("s"));
  CHECK(replayed.log.find("WARNING") == std::string::npos);
}

TEST_CASE("renames never put two values in one place", "[replay]") {
  TestLake lake;
  fill_with_renames(lake);
  SECTION("a record with both names is a bad line") {
    lake.add(chunk_key("s", 1, 1, 1), {schema_line("s"), record_of(R"("id":1,"Id":null)")});
    CHECK_HOLDS(lake.replay().error_text(), "line 2: the record holds both 'id' and 'Id'");
    lake.options.scope.max_errors = 1;
    CHECK(lake.replay().lines("RECORD").size() == 2);
  }
  SECTION("two streams may not share a name in one run") {
    lake.add_chunk("t", {3});
    CHECK_HOLDS(lake.replay().error_text(), "both 's' and 't' as 't'");
    lake.options.scope.streams.patterns = {"s"};
    CHECK_FALSE(lake.replay().error);
  }
}

TEST_CASE("a mistake in renames is pointed out", "[replay]") {
  for (const char* setting :
       {R"({"s":"t"})", R"({"s":{"Id":"id"}})", R"({"s":{"properties":{"a":1}}})"}) {
    CHECK_HOLDS(error_of([&] { const Renames renames(Json::parse(setting)); }), "must look like");
  }
  TestLake lake;
  fill_with_renames(lake);
  lake.options.transform.renames = Renames(Json::parse(R"({"other":{"stream":"t"}})"));
  CHECK_HOLDS(lake.replay().log, "entry for 'other', but found no stream");
  lake.options.transform.renames = Renames(Json::parse(R"({"s":{"properties":{"ID":"key"}}})"));
  CHECK_HOLDS(lake.replay().log, "declares no top-level property 'ID' to rename");
}

TEST_CASE("sanitize mends what targets cannot store, and nothing else", "[replay]") {
  TestLake lake;
  lake.options.transform.sanitize = true;
  const std::string sound =
      record_of(R"("id":2,"NaN":"\\u0000 \ud83d\ude00 \"Infinity","n":1E+400)");
  lake.add(
      chunk_key("s", 1, 1),
      {schema_line(
           "s",
           R"({"id":{"type":"integer"},"n":{"type":"array","items":{"oneOf":[{"type":"number"},{"type":"null"}]}}})"),
       record_of(
           R"("id":1,"\u0000k":"\uD800\u0000\udc00\ud800\ud800\udc00","n":[NaN,-Infinity,Infinity])"),
       sound});
  const Replayed replayed = lake.replay();
  CHECK(replayed.lines("RECORD") ==
        Strings{record_of(R"("id":1,"k":"\ufffd\ufffd\ufffd\ud800\udc00","n":[null,null,null])"),
                sound});
  CHECK_HOLDS(
      replayed.lines("SCHEMA").at(0),
      R"("n":{"type":["array","null"],"items":{"anyOf":[{"type":["number","null"]},{"type":"null"}]}})");
  CHECK_HOLDS(replayed.log, "sanitized 1 record");
}

}  // namespace singerlake::testing
