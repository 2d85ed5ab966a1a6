#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

std::string schema_of(const std::string& type, const std::string& keys = R"(["id"])") {
  return schema_line("s", R"({"id":{"type":")" + type + R"("}})", keys);
}

std::string record(int second, int version = 0) {
  return record_line("s", second, at(second),
                     version == 0 ? "" : R"(,"version":)" + std::to_string(version));
}

std::string activate(int version) {
  return activation_line("s", version);
}

}  // namespace

TEST_CASE("one version goes out as stored, however it is spelled", "[replay]") {
  TestLake lake;
  const std::string stored = R"({"stream": "s", "key_properties": ["id"], "type": "SCHEMA", )"
                             R"("schema": {"properties": {}, "type": "object"}})";
  lake.add(chunk_key("s", 1, 1), {stored, record(1)});
  lake.add_chunk("s", {2});
  for (const SchemaMode mode : {SchemaMode::merged, SchemaMode::as_written}) {
    lake.options.transform.schema_mode = mode;
    CHECK(lake.replay().lines("SCHEMA") == Strings{stored});
  }
}

TEST_CASE("a reference that only a merge resolves is warned of", "[replay]") {
  TestLake lake;
  const std::string referring = R"("id":{"type":"integer"},"parent":{"$ref":"#/properties/id"})";
  lake.add(chunk_key("s", 1, 1), {schema_line("s", '{' + referring + '}'), record(1)});
  CHECK(lake.replay().log.empty());
  lake.add(chunk_key("s", 2, 2), {schema_line("s", '{' + referring + R"(,"new":{}})"), record(2)});
  CHECK_HOLDS(lake.replay().log, "give each a catalog from --discover");
}

TEST_CASE("several versions are merged, or sent as written", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 4), {schema_of("integer"), record(1), record(2), record(4)});
  lake.add(chunk_key("s", 3, 3), {schema_of("number"), record(3)});
  lake.add(chunk_key("s", 9, 9), {schema_of("string"), record(9)});
  lake.add("raw/tap/s/later.singer", {schema_of("boolean"), record(10)});
  lake.options.scope.window.end = at(9);

  const Replayed merged = lake.replay();
  CHECK(merged.outline() == "S 1 2 3 4");
  CHECK(merged.lines("SCHEMA") == Strings{schema_of("number")});
  CHECK_HOLDS(merged.log, "widens 'id' from integer to number");

  lake.options.transform.schema_mode = SchemaMode::as_written;
  CHECK(lake.replay().outline() == "S 1 2 S 3 S 4");
  CHECK(lake.replay().lines("SCHEMA") ==
        Strings{schema_of("integer"), schema_of("number"), schema_of("integer")});
}

TEST_CASE("a version within a chunk widens from there, unless the file was read first",
          "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 3), {schema_of("integer"), record(1), schema_of("number"), record(2),
                                  schema_of("integer"), record(3)});
  CHECK(lake.replay().outline() == "S 1 S 2 3");
  CHECK_HOLDS(lake.replay().log, "changes its schema within a chunk");
  lake.options.scope.trust_file_names = false;
  CHECK(lake.replay().outline() == "S 1 2 3");
}

TEST_CASE("a new key gets a new SCHEMA", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 1), {schema_of("integer"), record(1)});
  lake.add(chunk_key("s", 2, 3), {schema_of("number", "[]"), record(2), record(3)});
  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 1 S 2 3");
  CHECK(replayed.lines("SCHEMA") == Strings{schema_of("number"), schema_of("number", "[]")});
  CHECK_HOLDS(replayed.log, "changes its key from [id] to []");
}

TEST_CASE("a key in another order is the same key", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 1), {schema_of("integer", R"(["id","v"])"), record(1)});
  lake.add(chunk_key("s", 2, 2), {schema_of("integer", R"(["v","id"])"), record(2)});
  CHECK(lake.replay().outline() == "S 1 2");
  CHECK(lake.replay().log.empty());
}

TEST_CASE("a stream with no record still gets its SCHEMA", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 1), {schema_of("integer")});
  CHECK(lake.replay().outline() == "S");
  lake.options.transform.schema_mode = SchemaMode::as_written;
  CHECK(lake.replay().outline() == "S");
}

TEST_CASE("ACTIVATE_VERSION keeps its place, after the SCHEMA", "[replay]") {
  TestLake lake;
  SECTION("before the SCHEMA and the records") {
    lake.add("a.singer", {activate(1), schema_line("s"), record(5, 1), activate(1)});
    CHECK(lake.replay().outline() == "S A1 5 A1");
  }
  SECTION("after the greatest time before it") {
    lake.add("a.singer",
             {schema_line("s"), record(9, 1), record(5, 1), activate(1), record(10, 2)});
    CHECK(lake.replay().outline() == "S 5 9 A1 10");
    lake.options.output.activation = ActivationMode::never;
    CHECK(lake.replay().outline() == "S 5 9 10");
  }
  SECTION("alone in its chunk") {
    lake.add_chunk("s", {1, 9});
    lake.add(chunk_key("s", 5, 5), {activate(1)});
    CHECK(lake.replay().outline() == "S 1 A1 9");
  }
  SECTION("and is withheld where no SCHEMA exists") {
    lake.add("a.singer", {activate(1)});
    CHECK(lake.replay().outline().empty());
    CHECK_HOLDS(lake.replay().log, "the stream has no SCHEMA");
  }
}

TEST_CASE("a version that start_date may have cut is not activated", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 2), {schema_line("s"), record(1, 1), record(2, 1)});
  lake.add(chunk_key("s", 3, 3), {schema_line("s"), record(3, 1), activate(1)});
  lake.add(chunk_key("s", 5, 6),
           {schema_line("s"), activate(2), record(5, 2), record(6, 2), activate(2)});

  for (const bool trusting : {true, false}) {
    lake.options.scope.trust_file_names = trusting;
    const auto outline_from = [&](int second) {
      lake.options.scope.window.start = at(second);
      return lake.replay().outline();
    };
    CHECK(outline_from(1) == "S 1 2 3 A1 A2 5 6 A2");
    CHECK(outline_from(2) == "S 2 3 A2 5 6 A2");
    CHECK(outline_from(3) == "S 3 A2 5 6 A2");
    CHECK(outline_from(6) == "S 6");
  }
  CHECK_HOLDS(lake.replay().log, "withholding ACTIVATE_VERSION 2");
  lake.options.output.activation = ActivationMode::always;
  CHECK(lake.replay().outline() == "S 6 A2");

  lake.options.output.activation = ActivationMode::automatic;
  lake.options.scope.window = {.end = at(4)};
  CHECK(lake.replay().outline() == "S 1 2 3 A1");
  lake.options.output.limit = 100;
  CHECK(lake.replay().outline() == "S 1 2 3");

  lake.options.output.limit.reset();
  lake.options.scope.window = {.start = at(4)};
  lake.options.output.limit_per_stream = 1;
  lake.store.files.erase(chunk_key("s", 1, 2));
  lake.store.files.erase(chunk_key("s", 3, 3));
  CHECK(lake.replay().outline() == "S 5");
}

}  // namespace singerlake::testing
