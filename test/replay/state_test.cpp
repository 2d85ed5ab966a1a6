#include "singerlake/json/write.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

Json bookmark_in(const State& state, const std::string& stream = "s") {
  return Json::parse(state.bookmarks().at(stream));
}

void add_versioned(TestLake& lake, int second, int version, bool activates = false) {
  Strings lines{schema_line("s"),
                record_line("s", second, at(second), R"(,"version":)" + std::to_string(version))};
  if (activates) lines.push_back(activation_line("s", version));
  lake.add(chunk_key("s", second, second), lines);
}

}  // namespace

TEST_CASE("a STATE goes out at each interval and at the end, with every bookmark", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1, 2, 3, 4, 5});
  lake.state = State::parse(R"({"bookmarks":{"other":{"key":1.10}}})");
  lake.options.scope.streams.patterns = {"s"};
  lake.options.output.state_interval = 2;
  const Strings states = lake.replay().lines("STATE");
  REQUIRE(states.size() == 3);
  for (const std::string& state : states) CHECK_HOLDS(state, R"("other":{"key":1.10})");
  const Json bookmark = bookmark_in(State::parse(states[0]));
  for (const auto& member : bookmark.members()) CHECK_FALSE(member.value.is_object());
}

TEST_CASE("a resumed run opens no chunk that is wholly before the bookmark", "[replay]") {
  TestLake lake;
  std::string stream;
  SECTION("in a folder named for the stream") {
    stream = "s";
  }
  SECTION("in a folder that is spelled otherwise") {
    stream = "The Stream";
  }
  const auto add = [&](int second, const std::string& properties) {
    lake.add(chunk_key("s", second, second),
             {schema_line(stream, properties), record_line(stream, second, at(second))});
    return chunk_key("s", second, second);
  };
  add(1, R"({"oldest":{}})");
  const std::string bookmarked = add(2, R"({"last":{}})");
  lake.sync();
  const std::string fresh = add(3, "{}");

  const Replayed resumed = lake.sync();
  CHECK(resumed.outline() == "S 3");
  CHECK(resumed.lines("SCHEMA") == Strings{schema_line(stream, R"({"last":{},"oldest":{}})")});
  CHECK(lake.store.opened == std::set{bookmarked, fresh});
  CHECK(lake.sync().lines("RECORD").empty());
}

TEST_CASE("a bookmark holds when only the stream's folder is copied elsewhere", "[replay]") {
  TestLake lake;
  const std::string key = chunk_key("s", 1, 1);
  lake.add(key, {schema_line("s"), record_line("s", 1, at(1)), record_line("s", 2, at(1))});
  lake.options.output.limit = 1;
  CHECK(lake.sync().outline() == "S 1");
  lake.store.files = {{key.substr(key.rfind('/') + 1), lake.store.files[key]}};
  lake.store.root_path = "/backup";
  CHECK(lake.sync().outline() == "S 2");
  CHECK(lake.sync().outline() == "S");
}

TEST_CASE("start_date moved earlier rewinds to it, and moved later does not", "[replay]") {
  TestLake lake;
  for (const std::int64_t second : {1, 5, 9}) lake.add_chunk("s", {second});
  lake.options.scope.window.start = at(5);
  CHECK(lake.sync().outline() == "S 5 9");
  lake.options.scope.window.start = at(7);
  CHECK(lake.sync().outline() == "S");
  lake.options.scope.window.start = at(20);
  CHECK(lake.sync().log.empty());
  lake.options.scope.window.start = at(1);
  CHECK(lake.sync().outline() == "S 1 5 9");
  CHECK(lake.sync().outline() == "S");
}

TEST_CASE("a run that fails resumes once the file is mended", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1, 2, 8});
  const std::string key = lake.add_chunk("s", {5});
  const std::string sound = std::exchange(lake.store.files[key], "{");
  CHECK(lake.sync().outline() == "S 1 2");
  lake.store.files[key] = sound;
  const Replayed resumed = lake.sync();
  CHECK(resumed.outline() == "S 5 8");
  CHECK(resumed.log.empty());
}

TEST_CASE("limit stops within a stretch, and the next run goes on", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 1, 1),
           {schema_line("s"), record_line("s", 1, at(1)), activation_line("s", 1),
            record_line("s", 2, at(1)), record_line("s", 3, at(1))});
  lake.options.output.limit = 2;
  CHECK(lake.sync().outline() == "S 1 2");
  CHECK(lake.sync().outline() == "S 3");
}

TEST_CASE("a sample takes one record of each stream, moves no bookmark, and reads little",
          "[replay]") {
  TestLake lake;
  for (std::int64_t second = 0; second < 200; second += 2)
    lake.add_chunk("a", {second, second + 1});
  lake.add(chunk_key("b", 500, 500),
           {schema_line("b"), activation_line("b", 1), record_line("b", 500, at(500))});
  lake.options.output.limit_per_stream = 1;
  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 0 S 500");
  CHECK(replayed.lines("STATE").empty());
  CHECK(replayed.summary.chunks_read == 2);
}

TEST_CASE("the bookmark remembers a version that may be cut", "[replay]") {
  TestLake lake;
  add_versioned(lake, 1, 1);
  add_versioned(lake, 5, 1);
  SECTION("by start_date") {
    lake.options.scope.window.start = at(2);
    lake.sync();
  }
  SECTION("by a late chunk that was skipped") {
    lake.sync();
    add_versioned(lake, 3, 1);
    lake.options.scope.late_chunks = LateChunks::skip;
    lake.sync();
  }
  SECTION("by data before start_date that arrives between two runs") {
    lake.options.scope.window.start = at(1);
    lake.sync();
    add_versioned(lake, 0, 1);
  }
  add_versioned(lake, 6, 1, true);
  CHECK(lake.sync().outline() == "S 6");
  add_versioned(lake, 7, 2, true);
  CHECK(lake.sync().outline() == "S 7 A2");
}

TEST_CASE("data before start_date cuts no version that went out whole", "[replay]") {
  TestLake lake;
  lake.options.scope.window.start = at(1);
  add_versioned(lake, 3, 2);
  add_versioned(lake, 5, 2);
  SECTION("it arrives once the first version is over") {
    add_versioned(lake, 1, 1);
    lake.sync();
    add_versioned(lake, 0, 1);
  }
  SECTION("start_date has moved on over what was sent") {
    lake.sync();
    lake.options.scope.window.start = at(4);
    lake.sync();
  }
  add_versioned(lake, 6, 2, true);
  CHECK(lake.sync().outline() == "S 6 A2");
}

TEST_CASE("a version whose start was in a skipped chunk is cut, however it is spelled",
          "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 20, 20),
           {schema_line("s"), record_line("s", 20, at(20), R"(,"version":1)")});
  lake.sync();
  lake.add(chunk_key("s", 19, 30),
           {schema_line("s"), record_line("s", 19, at(19), R"(,"version":"2")"),
            record_line("s", 30, at(30), R"(,"version":"2")"), activation_line("s", 2)});
  lake.options.scope.late_chunks = LateChunks::skip;
  CHECK(lake.sync().outline() == "S 30");
}

TEST_CASE("a record far in the future is warned of", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {100'000 * 86'400L});
  CHECK_HOLDS(lake.replay().log, "over a day in the future");
}

TEST_CASE("a bookmark that does not fit is refused", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1});
  const Json sound = bookmark_in(lake.replay().last_state());
  const std::vector<std::array<std::string, 3>> cases{
      {"tap_id", R"("other")", "written with tap_id other, but this run has tap"},
      {"timezone", R"("Asia/Tokyo")", "timezone Asia/Tokyo"},
      {"trust_file_names", "false", "trust_file_names false"},
      {"shard", R"("0/2")", "with shard 0/2, but this run has none"},
      {"version", "2", "needs a later release"},
      {"version", "1709251200000", "not written by tap-singerlake"},
      {"time", R"("noon")", R"(its "time" is missing or wrong)"},
      {"arrivals", R"(["abc"])", R"("arrivals")"},
      {"appending", "[1]", R"("appending")"},
      {"owed_version", R"("1}")", R"("owed_version")"},
      {"seen", "[[99,1,\"0\"]]", R"("seen")"},
  };
  for (const auto& [key, value, cause] : cases) {
    Json bookmark = sound;
    bookmark.set(key, Json::parse(value));
    lake.state.set("s", bookmark);
    CHECK_HOLDS(lake.replay().error_text(), cause);
    CHECK(lake.replay().output.empty());
  }
}

TEST_CASE("a state file is read in every form", "[replay]") {
  const std::string bare = R"({"bookmarks":{"s":{"a":1}}})";
  for (const std::string& text :
       {bare, R"({"type":"STATE","value":)" + bare + "}", R"({"singer_state":)" + bare + "}",
        R"({"completed":{"singer_state":)" + bare + R"(},"partial":{}})",
        "{\"bookmarks\":{}}\r\n" + bare + "\r\n\n",
        to_string(Json::parse(bare), JsonStyle::pretty)}) {
    CHECK(State::parse(text).line() == R"({"type":"STATE","value":)" + bare + "}");
  }
  for (const char* text : {"", " \n", "{}", "null", R"({"singer_state":{}})"}) {
    CHECK(State::parse(text).bookmarks().empty());
  }
  CHECK_HOLDS(error_of([&] { State::parse(bare + "\n{\"bookm"); }), "its last line is cut short");
}

TEST_CASE("a bookmark stays small behind 100,000 chunks that span all of time", "[replay]") {
  const Chunk chunk;
  std::vector<ChunkDigests::Item> items;
  items.reserve(100'000);
  for (std::int64_t i = 0; i < 100'000; ++i) {
    const std::uint64_t digest = ~0ULL / (i + 1);
    items.push_back({&chunk, {-6 * i * i, 0}, {digest, static_cast<std::uint32_t>(i), at(i, 1)}});
  }
  const ChunkDigests digests(items);
  Bookmark bookmark{.last_sent = {at(0), {.path = std::string(1000, 'p')}}};
  bookmark.seen = digests.bands_behind({Instant{1}});
  bookmark.arrivals = digests.arrivals();
  bookmark.appending = {bookmark.last_sent, ~0ULL, {100'000, ~0ULL}, digests.arrivals()};
  bookmark.versions.partial.assign(16, "1709251200000");
  bookmark.versions.active = bookmark.versions.owed = "1709251200000";
  CHECK(bookmark.seen.size() > 25);
  CHECK(to_string(to_json(bookmark)).size() < 4096);
  CHECK(bookmark_from(to_json(bookmark)).seen == bookmark.seen);
  CHECK(bookmark_from(to_json(bookmark)).arrivals == bookmark.arrivals);
}

TEST_CASE("one set of workers serves pass after pass, each from the last one's state", "[replay]") {
  TestLake lake;
  StringSink errors;
  Log log(errors, "test");
  Progress progress;
  Workers workers(lake.options.resources);
  const auto pass = [&] {
    StringSink output;
    lake.state =
        replay({lake.store, lake.options, workers, log, progress, {}}, lake.state, nullptr, output)
            .state;
    return Replayed{output.text}.outline();
  };
  for (std::int64_t second = 1; second < 40; second += 2) lake.add_chunk("s", {second, second + 1});
  lake.options.output.limit = 3;  // This pass ends while the workers are still reading ahead.
  CHECK(pass() == "S 1 2 3");
  lake.options.output.limit = 2;
  CHECK(pass() == "S 4 5");
  lake.options.output.limit.reset();
  CHECK(pass().ends_with(" 39 40"));
  lake.add_chunk("s", {41});
  CHECK(pass() == "S 41");
}

}  // namespace singerlake::testing
