#include <algorithm>
#include <utility>

#include "singerlake/inspect/combine.hpp"
#include "singerlake/json/write.hpp"

#include "support/test_lake.hpp"

namespace singerlake::testing {
namespace {

constexpr std::int64_t hour = 3600;
constexpr std::int64_t day = 86'400;

// A stream with no key, whose files have their times of arrival.
struct EventLake : TestLake {
  std::string store_lines(std::int64_t first, std::int64_t last, Strings lines) {
    lines.insert(lines.begin(), schema_line("s", "{}", "[]"));
    const std::string key = chunk_key("s", first, last);
    add(key, lines);
    store.modified_at[key] = {clock += hour};
    return key;
  }
  std::string arrive(std::int64_t second, const std::string& more = "") {
    return store_lines(second, second, {record_line("s", second, at(second), more)});
  }
  void arrive_hourly(int hours) {
    for (int each = 0; each < hours; ++each) arrive(each * hour);
  }
  void expire(std::int64_t second) { store.files.erase(chunk_key("s", second, second)); }
  void copy() {
    for (auto& [key, time] : store.modified_at) time = {clock + 1};
    clock += hour;
  }
  // Makes the bookmark one that the first release could have written.
  void forget_arrivals() {
    Json bookmark = Json::parse(state.bookmarks().at("s"));
    for (const char* key : {"seen_names", "arrivals", "appending"}) bookmark.erase(key);
    state.set("s", bookmark);
  }
  void require_quiet(const std::string& outline) {
    const Replayed replayed = sync();
    REQUIRE(replayed.outline() == outline);
    REQUIRE(replayed.log.empty());
  }

  std::int64_t clock = 1'800'000'000;
};

std::string of_version(int version) {
  return R"(,"version":)" + std::to_string(version);
}

}  // namespace

TEST_CASE("a late chunk rewinds, is skipped or fails, as asked", "[replay]") {
  TestLake lake;
  for (const std::int64_t second : {0 * day, 90 * day, 100 * day}) lake.add_chunk("s", {second});
  lake.sync();
  const std::string late = lake.add_chunk("s", {89 * day});
  const std::string name = late.substr(late.rfind('/') + 1);

  SECTION("rewind") {
    const Replayed replayed = lake.sync();
    CHECK(replayed.outline() == "S 7689600 7776000 8640000");
    CHECK_HOLDS(replayed.log, name);
    CHECK(replayed.log.find("rows will repeat") == std::string::npos);
  }
  SECTION("rewind, with no key") {
    lake.add(late, {schema_line("s", "{}", "[]"), record_line("s", 1, at(89 * day))});
    CHECK_HOLDS(lake.sync().log, "rows will repeat");
  }
  SECTION("skip") {
    lake.options.scope.late_chunks = LateChunks::skip;
    const Replayed replayed = lake.sync();
    CHECK(replayed.lines("RECORD").empty());
    CHECK_HOLDS(replayed.log, "are skipped");
  }
  SECTION("fail") {
    lake.options.scope.late_chunks = LateChunks::fail;
    CHECK_HOLDS(lake.sync().error_text(), name);
    lake.store.files.erase(late);
  }
  SECTION("outside the window, until that widens") {
    lake.options.scope.window.end = at(50 * day);
    CHECK(lake.sync().log.empty());
    lake.options.scope.window.end.reset();
    CHECK(lake.sync().lines("RECORD").size() == 3);
  }
  const Replayed next = lake.sync();
  CHECK(next.lines("RECORD").empty());
  CHECK(next.log.empty());
}

TEST_CASE("a chunk that changed size is late", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1, 3});
  lake.add_chunk("s", {9});
  lake.sync();
  lake.add_chunk("s", {1, 2, 3});
  CHECK(lake.sync().outline() == "S 1 2 3 9");
}

TEST_CASE("append sends the late records in order, and then goes on", "[replay]") {
  EventLake lake;
  for (const std::int64_t second : {10, 20, 30}) lake.arrive(second);
  lake.sync();
  lake.arrive(40);
  lake.store_lines(
      5, 50,
      {record_line("s", 50, at(50)), record_line("s", 25, at(25)), record_line("s", 5, at(5))});
  lake.arrive(15);

  SECTION("in one run, which leaves the other old chunks alone") {
    lake.require_quiet("S 5 15 25 40 50");
    CHECK_FALSE(lake.store.opened.contains(chunk_key("s", 20, 20)));
  }
  SECTION("although still later chunks arrive in between") {
    lake.options.output.limit = 2;
    lake.require_quiet("S 5 15");
    lake.arrive(12);
    lake.require_quiet("S 25 12");
    lake.options.output.limit.reset();
    lake.require_quiet("S 40 50");
  }
  SECTION("although end_date holds some of them back at first") {
    lake.options.scope.window.end = at(20);
    lake.require_quiet("S 5 15");
    CHECK(lake.sync().lines("RECORD").empty());
    lake.options.scope.window.end.reset();
    lake.require_quiet("S 25 40 50");
  }
  lake.require_quiet("S");
}

TEST_CASE("a late chunk's bad lines count against max_errors", "[replay]") {
  EventLake lake;
  lake.arrive(20);
  lake.sync();
  lake.store_lines(10, 10, {record_line("s", 10, at(10)), "{"});
  CHECK_HOLDS(lake.sync().error_text(), "line 3");
  lake.options.scope.max_errors = 1;
  const Replayed replayed = lake.sync();
  CHECK(replayed.outline() == "S 10");
  CHECK_HOLDS(replayed.log, "skipped 1 bad line");
}

TEST_CASE("under a lifecycle rule, each run sends only what is new", "[replay]") {
  EventLake lake;
  lake.arrive_hourly(200);
  SECTION("although the newest file holds the oldest records") {
    lake.arrive(-1000 * day);
    lake.sync();
  }
  SECTION("from a bookmark of the first release") {
    lake.sync();
    lake.forget_arrivals();
  }
  for (std::int64_t each = 0; each < 5; ++each) {
    lake.expire(each * hour);
    lake.arrive((200 + each) * hour);
    lake.require_quiet("S " + std::to_string((200 + each) * hour));
  }
}

TEST_CASE("which chunks are late is found from whatever evidence there is", "[replay]") {
  EventLake lake;
  lake.arrive_hourly(200);
  lake.sync();
  const auto arrive_late = [&] {
    return Strings{lake.arrive(9001), lake.arrive(9002), lake.arrive(9003)};
  };
  SECTION("beside a deletion") {
    for (const std::int64_t each : {0, 1, 2, 3, 70}) lake.expire(each * hour);
    arrive_late();
  }
  SECTION("with times far in the past, beside a deletion") {
    for (const std::int64_t each : {0, 1, 2, 3}) lake.expire(each * hour);
    for (const std::string& key : arrive_late()) lake.store.modified_at[key] = {1000};
  }
  SECTION("two with times among those of the old files") {
    const Strings keys = arrive_late();
    lake.store.modified_at[keys[0]].seconds -= 100 * hour;
    lake.store.modified_at[keys[1]].seconds -= 150 * hour;
  }
  SECTION("after a copy") {
    lake.copy();
    arrive_late();
  }
  SECTION("from a bookmark of the first release") {
    lake.forget_arrivals();
    arrive_late();
  }
  lake.require_quiet("S 9001 9002 9003");
  lake.require_quiet("S");
}

TEST_CASE("where the tap cannot tell what is late, it says so and rewinds", "[replay]") {
  EventLake lake;
  lake.arrive_hourly(200);
  lake.sync();
  std::string cause = "cannot tell which chunks are new";
  SECTION("several late chunks were copied with the rest") {
    for (const std::int64_t second : {9001, 9002, 9003, 9004}) lake.arrive(second);
    lake.copy();
  }
  SECTION("a late file with an old time takes the place of a deleted one") {
    lake.expire(0);
    lake.store.modified_at[lake.arrive(9001)].seconds -= 100 * hour;
  }
  SECTION("a bookmark of the first release meets a deletion and a new file") {
    lake.forget_arrivals();
    lake.expire(0);
    lake.expire(hour);
    lake.arrive(9001);
  }
  SECTION("an old chunk has grown") {
    lake.store_lines(hour, hour,
                     {record_line("s", hour, at(hour)), record_line("s", 9001, at(hour))});
    cause = "changed its size";
  }
  SECTION("the lake was piped into another, whose last chunk came out the same") {
    Strings lines{record_line("s", 9001, at(9001))};
    for (std::int64_t each = 0; each < 199; ++each) {
      lines.push_back(record_line("s", each * hour, at(each * hour)));
      lake.expire(each * hour);
    }
    lake.store_lines(0, 198 * hour, lines);
    lake.copy();
    cause = "may be another lake";
  }
  lake.options.scope.late_chunks = LateChunks::fail;
  CHECK_HOLDS(lake.replay().error_text(), cause);
  lake.options.scope.late_chunks = LateChunks::automatic;
  const Replayed replayed = lake.sync();
  CHECK_HOLDS(replayed.outline(), " 9001 ");
  CHECK_HOLDS(replayed.log, cause);
  CHECK_HOLDS(replayed.log, "rows will repeat");
  lake.require_quiet("S");
}

TEST_CASE("a copy that has also lost its oldest chunks replays nothing, and says so once",
          "[replay]") {
  EventLake lake;
  lake.arrive_hourly(200);
  lake.sync();
  lake.copy();
  lake.expire(0);
  const Replayed replayed = lake.sync();
  CHECK(replayed.outline() == "S");
  CHECK_HOLDS(replayed.log, "would go unnoticed");
  lake.require_quiet("S");
}

TEST_CASE("a stream whose folder is away for a while is not sent again", "[replay]") {
  EventLake lake;
  lake.arrive_hourly(3);
  const std::string other = lake.add_chunk("other", {1});
  lake.sync();
  const auto files = std::exchange(lake.store.files, {{other, lake.store.files[other]}});
  CHECK_HOLDS(lake.sync().log, "has seen is gone");
  lake.require_quiet("S");
  lake.store.files = files;
  lake.require_quiet("S S");
}

TEST_CASE("a version is withheld if all that the bookmark has seen has expired", "[replay]") {
  EventLake lake;
  lake.arrive(1, of_version(1));
  lake.sync();
  lake.expire(1);
  lake.store_lines(3, 3, {record_line("s", 3, at(3), of_version(2)), activation_line("s", 2)});
  lake.store_lines(4, 4, {record_line("s", 4, at(4), of_version(3)), activation_line("s", 3)});
  const Replayed replayed = lake.sync();
  CHECK(replayed.outline() == "S 3 4 A3");
  CHECK_HOLDS(replayed.log, "has seen is gone");
  CHECK_HOLDS(replayed.log, "withholding ACTIVATE_VERSION 2");
  lake.require_quiet("S");
}

TEST_CASE("an activation that limit withheld goes out once its version is whole", "[replay]") {
  EventLake lake;
  Strings lines{activation_line("s", 7)};
  for (const int second : {1, 2, 3})
    lines.push_back(record_line("s", second, at(second), of_version(7)));
  lake.store_lines(1, 3, lines);
  lake.options.output.limit = 1;
  CHECK(lake.sync().outline() == "S 1");
  lake.require_quiet("S 2");
  lake.options.output.limit = 5;
  SECTION("at the end of the lake") {
    lake.require_quiet("S 3 A7");
  }
  SECTION("before the next version") {
    lake.arrive(4, of_version(8));
    lake.require_quiet("S 3 A7 4");
  }
  SECTION("but not after a row that it would delete") {
    lake.arrive(4);
    CHECK(lake.sync().outline() == "S 3 4");
  }
  lake.require_quiet("S");
}

TEST_CASE("appending keeps table versions right", "[replay]") {
  EventLake lake;
  lake.store_lines(20, 20, {record_line("s", 20, at(20), of_version(2)), activation_line("s", 2)});
  lake.sync();
  SECTION("late rows of an old version are deleted again") {
    lake.store_lines(10, 10,
                     {record_line("s", 10, at(10), of_version(1)), activation_line("s", 1)});
    lake.require_quiet("S 10 A2");
  }
  SECTION("a late activation deletes no later row that has no version") {
    lake.arrive(40);
    lake.sync();
    lake.store_lines(30, 30,
                     {record_line("s", 30, at(30), of_version(3)), activation_line("s", 3)});
    const Replayed replayed = lake.sync();
    CHECK(replayed.outline() == "S 30");
    CHECK_HOLDS(replayed.log, "withholding ACTIVATE_VERSION 3");
  }
  lake.require_quiet("S");
}

TEST_CASE("combine leaves each late chunk with no key to be sent exactly once", "[replay]") {
  EventLake lake;
  lake.arrive(1000);
  std::vector<State> states;
  Strings sent;
  for (const std::uint64_t index : {0, 1, 2}) {
    for (std::int64_t each = 0; each < 6; ++each) lake.arrive((10 * std::ssize(states)) + each);
    lake.options.scope.shard = Shard{index, 3};
    const Replayed replayed = lake.replay();
    states.push_back(replayed.last_state());
    for (const std::string& line : replayed.lines("RECORD")) sent.push_back(line);
  }
  lake.arrive(500);
  lake.options.scope.shard.reset();
  Strings all = lake.replay().lines("RECORD");
  lake.state =
      lake.inspect([&](const ReplayContext& context) { return combine_states(context, states); });
  CHECK(sent.size() + 1 < all.size());
  for (const std::string& line : lake.sync().lines("RECORD")) sent.push_back(line);
  std::ranges::sort(sent);
  std::ranges::sort(all);
  CHECK(sent == all);
}

TEST_CASE("combine warns of a late chunk once, however many shards it is late for", "[replay]") {
  TestLake lake;
  const std::vector<std::int64_t> seconds{100, 101, 102, 103, 104, 105, 106, 107, 108, 109};
  lake.add_chunk("s", seconds);
  std::vector<State> states;
  for (const std::uint64_t index : {0, 1, 2}) {
    lake.options.scope.shard = Shard{index, 3};
    states.push_back(lake.replay().last_state());
  }
  lake.options.scope.shard.reset();
  lake.add_chunk("s", {1});
  StringSink sink;
  lake.inspect([&](const ReplayContext& context) { return combine_states(context, states); }, sink);
  CHECK_HOLDS(sink.text, "1 late chunk");
  CHECK(sink.text.find("1 late chunk") == sink.text.rfind("1 late chunk"));
}

}  // namespace singerlake::testing
