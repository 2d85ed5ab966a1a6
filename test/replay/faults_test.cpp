#include <algorithm>

#include "singerlake/store/local_writer.hpp"

#include "support/fake_disk.hpp"
#include "support/random_lake.hpp"
#include "support/reference_codecs.hpp"

namespace singerlake::testing {
namespace {

struct ForgivingLake : TestLake {
  ForgivingLake() {
    options.scope.max_errors.reset();
    dead_letter = std::make_shared<LocalWriter>("/dead", disk);
  }

  Strings dead_letters(std::string_view suffix) const {
    Strings found;
    for (const auto& [key, content] : disk->files("/dead/")) {
      if (key.ends_with(suffix)) found.push_back(content);
    }
    std::ranges::sort(found);
    return found;
  }

  std::shared_ptr<FakeDisk> disk = std::make_shared<FakeDisk>();
};

std::string versioned(int second, int version) {
  return record_line("s", second, at(second), R"(,"version":)" + std::to_string(version));
}

std::string cut_gzip(const Strings& lines) {
  const std::string file = compress(Codec::gzip, joined(lines));
  return file.substr(0, file.size() - 1);
}

}  // namespace

TEST_CASE("skipped lines and chunks are logged, summed up and kept as they were", "[replay]") {
  ForgivingLake lake;
  lake.options.resources.max_line_size = 1000;
  const std::string long_line(600'000, 'x');
  lake.store.files[chunk_key("s", 1, 2)] =
      joined({schema_line("s"), record_line("s", 1, std::nullopt), "caf\xE9\r", long_line,
              record_line("s", 2, at(2))}) +
      "{\"cut";
  const std::string damaged = cut_gzip({schema_line("s"), "bad", record_line("s", 3, at(3))});
  lake.store.files[chunk_key("s", 3, 3)] = damaged;
  lake.add(chunk_key("s", 4, 4), {schema_line("s"), "\x1b[2J", record_line("s", 4, at(4))});

  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 1 2 4");
  CHECK(replayed.error_text() == "no error");
  CHECK_HOLDS(replayed.log, "skipped " + chunk_key("s", 1, 2) + ", line 4: the line is longer");
  CHECK_HOLDS(replayed.log, "skipped 4 bad lines and 1 damaged chunk, kept in /dead/");
  CHECK(replayed.log.find('\x1b') == std::string::npos);
  CHECK((lake.dead_letters(".rejected") ==
         Strings{damaged, joined({"caf\xE9\r", long_line, "{\"cut", "\x1b[2J"})}));
  const std::string reasons = joined(lake.dead_letters(".jsonl"));
  CHECK_HOLDS(reasons, chunk_key("s", 1, 2) + R"(","line":6,"reason":"not valid JSON)");
  CHECK_HOLDS(reasons, chunk_key("s", 3, 3) + R"(","line":null,"reason":")");
}

TEST_CASE("one fault more than max_errors stops the run, and I/O always does", "[replay]") {
  ForgivingLake lake;
  for (const int second : {1, 2, 3}) {
    lake.add(chunk_key("s", second, second),
             {schema_line("s"), "bad", record_line("s", second, at(second))});
  }
  lake.options.scope.max_errors = 3;
  CHECK(lake.replay().outline() == "S 1 2 3");

  lake.options.scope.max_errors = 2;
  const Replayed stopped = lake.sync();
  CHECK(stopped.outline() == "S 1 2");
  CHECK_HOLDS(stopped.error_text(), chunk_key("s", 3, 3) + ", line 2");
  CHECK_HOLDS(stopped.error_text(), "max_errors");

  // The bookmark's chunk is read again, but its fault has been counted.
  lake.options.scope.max_errors = 1;
  CHECK(lake.sync().outline() == "S 3");
  CHECK(lake.sync().log.empty());

  lake.options.scope.max_errors.reset();
  lake.store.unreadable.insert(lake.add_chunk("s", {4}));
  CHECK_HOLDS(lake.sync().error_text(), "cannot open the file");
}

TEST_CASE("no STATE gets ahead of the dead letters", "[replay]") {
  ForgivingLake lake;
  lake.add(chunk_key("s", 1, 2),
           {schema_line("s"), record_line("s", 1, at(1)), "bad", record_line("s", 2, at(2))});
  lake.options.output.state_interval = 1;
  lake.dead_letter->draft_in("");
  const std::size_t steps_before_check = lake.disk->steps;
  lake.dead_letter->check_writable("");
  // The disk fails just after the run has made the same check.
  lake.disk->first_failing_step = (2 * lake.disk->steps) - steps_before_check;
  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 1");
  CHECK(replayed.lines("STATE").empty());
  CHECK_HOLDS(replayed.error_text(), "/dead/");
}

TEST_CASE("a fault in a file with no range is reported whatever the window", "[replay]") {
  ForgivingLake lake;
  lake.add_chunk("s", {5});
  lake.add("raw/tap/s/old.singer", {schema_line("s"), record_line("s", 1, at(1)), "bad"});
  lake.store.files["raw/tap/s/damaged.singer"] = cut_gzip({schema_line("s")});
  lake.options.scope.window.start = at(5);
  CHECK(lake.replay().outline() == "S 5");
  CHECK_HOLDS(lake.replay().log, "skipped 1 bad line and 1 damaged chunk");
}

TEST_CASE("a version that may have lost a record is not activated", "[replay]") {
  ForgivingLake lake;
  lake.add(chunk_key("s", 1, 1), {schema_line("s"), versioned(1, 1), activation_line("s", 1)});
  lake.add(chunk_key("s", 9, 9), {schema_line("s"), versioned(9, 3), activation_line("s", 3)});
  Strings middle{schema_line("s"), versioned(5, 2), activation_line("s", 2)};
  std::string expected = "S 1 A1 5 9 A3";
  SECTION("to a bad line") {
    middle.insert(middle.begin() + 2, "bad");
  }
  SECTION("to a chunk of bad lines") {
    lake.add(chunk_key("s", 4, 4), {"bad", versioned(4, 2)});
  }
  SECTION("to a damaged chunk") {
    lake.store.files[chunk_key("s", 4, 4)] = cut_gzip({schema_line("s")});
  }
  SECTION("to a copy that left an empty chunk") {
    lake.store.files[chunk_key("s", 4, 4)] = "";
  }
  SECTION("to a damaged file that could hold any time") {
    lake.store.files["raw/tap/s/a.singer"] = cut_gzip({schema_line("s")});
    expected = "S 1 5 9";
  }
  lake.add(chunk_key("s", 5, 5), middle);
  CHECK(lake.replay().outline() == expected);
}

TEST_CASE("what is skipped does not depend on threads or memory", "[replay]") {
  for (int seed = 0; seed < scaled(40); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RandomLake lake(chance);
    for (int chunks = 0; chunks < 12; ++chunks) {
      std::string& file = lake.store.files[lake.add_random_chunk()];
      if (chance.one_in(3)) file[chance.below(file.size())] = '"';
    }
    if (chance.one_in(2)) lake.options.scope.max_errors = chance.below(4);
    if (chance.one_in(2)) lake.options.scope.max_errors.reset();
    lake.choose_random_resources();
    const Replayed first = lake.replay();
    lake.choose_random_resources();
    const Replayed second = lake.replay();
    REQUIRE(second.error_text() == first.error_text());
    REQUIRE((second.output == first.output));
  }
}

TEST_CASE("a file in the wrong form is told what form that is", "[replay]") {
  const std::string sound = schema_line("s");
  std::string wide;
  for (const char c : sound + '\n') wide += {c, '\0'};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\xFF\xFE" + wide, "UTF-16"},
      {wide, "UTF-16"},
      {compress(Codec::gzip, "\xFF\xFE" + wide), "UTF-16"},
      {schema_line("caf\xE9"), "Latin-1"},
      {"{\n  \"type\": \"SCHEMA\"\n}\n", "pretty-printed"},
      {"[" + sound + "]", "a JSON array"},
      {"{\"id\": 1}\n", "not a Singer message"},
      {"2024-03-01 INFO Starting\n", "a log line"},
      {sound + '\r' + sound + '\r', "carriage returns"},
      {std::string(4096, '\0'), "zero bytes"},
  };
  for (const auto& [content, cause] : cases) {
    TestLake lake;
    lake.store.files["a.singer"] = content;
    CHECK_HOLDS(lake.replay().error_text(), cause);
  }
}

TEST_CASE("a sync tool's copy of a chunk is not replayed beside it", "[replay]") {
  TestLake lake;
  const std::string key = lake.add_chunk("s", {1});
  const std::string stem = key.substr(0, key.rfind('.'));
  for (const char* mark : {" (1)", " - Copy", " copy 2", " (conflicted copy 2024-03-02)",
                           ".sync-conflict-20240302-101010-ABCDEFG"}) {
    lake.store.files[stem + mark + ".singer"] = lake.store.files[key];
  }
  lake.store.files[chunk_key("s", 2, 2)] = "";
  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 1");
  CHECK_HOLDS(replayed.log, "passed over 5 files");
  CHECK_HOLDS(replayed.log, "1 chunk held no message");

  TestLake alone;
  alone.store.files[stem + " (1).SINGER"] = lake.store.files[key];
  CHECK(alone.replay().outline() == "S 1");
}

}  // namespace singerlake::testing
