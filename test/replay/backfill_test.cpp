#include <algorithm>
#include <set>

#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/inspect/combine.hpp"
#include "singerlake/inspect/work_plan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/load/latest_finder.hpp"

#include "support/temp_folder.hpp"
#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// `key` is JSON text. `id` tells records apart in an outline.
std::string keyed_line(const std::string& stream, std::int64_t id, const std::string& key,
                       std::int64_t second, const std::string& more = "") {
  return R"({"type":"RECORD","stream":")" + stream + R"(","record":{"id":)" + std::to_string(id) +
         R"(,"k":)" + key + R"(},"time_extracted":")" + to_string(at(second)) + '"' + more + '}';
}

std::string keyed_schema(const std::string& stream) {
  return schema_line(stream, "{}", stream == "keyless" ? "[]" : R"(["k"])");
}

void add_keys(TestLake& lake, const Strings& keys) {
  Strings lines{keyed_schema("s")};
  for (const std::string& key : keys) lines.push_back(keyed_line("s", std::ssize(lines), key, 1));
  lake.add(chunk_key("s", 1, 1), lines);
}

// Overlapping, unsorted chunks, with many ties and few keys.
struct KeyedLake : TestLake {
  explicit KeyedLake(std::uint64_t seed) : chance(seed) {
    for (int i = chance.between(2, 8); i > 0; --i) add_random_chunk();
    options.resources.memory = {.workers = 3,
                                .run_size = 4096,
                                .resident_runs = chance.pick<std::size_t>({0, 1000, mebibyte}),
                                .spill_windows = 4096};
  }

  void add_random_chunk() {
    const std::string stream = chance.pick({"a", "b", "keyless"});
    const int first = chance.between(0, 200);
    const int last = first + chance.pick({0, 3, 100});
    Strings lines{keyed_schema(stream)};
    for (int i = chance.between(1, 25); i > 0; --i) {
      lines.push_back(
          keyed_line(stream, ++ids, std::to_string(chance.below(12)), chance.between(first, last)));
    }
    add(chunk_key(stream, first, last, ids), lines);
  }

  Chance chance;
  std::int64_t ids = 0;
};

std::string key_of(const std::string& line) {
  const Json message = Json::parse(line);
  return message["stream"].text() +
         message["record"][message["stream"].text() == "keyless" ? "id" : "k"].text();
}

// What an upserting target makes of the records.
std::map<std::string, std::string> table_of(const Strings& records) {
  std::map<std::string, std::string> table;
  for (const std::string& line : records) table[key_of(line)] = line;
  return table;
}

void append(Strings& all, const Strings& more) {
  all.insert(all.end(), more.begin(), more.end());
}

Strings rows_in(const std::string& batch) {
  FileSource file(Json::parse(batch)["manifest"].items().at(0).text().substr(
      std::string_view("file://").size()));
  Decompressor plain;
  plain.start(file);
  const std::string text = all_of(plain);
  Strings rows;
  for (std::size_t at = 0; at < text.size(); at = text.find('\n', at) + 1)
    rows.push_back(text.substr(at, text.find('\n', at) - at));
  return rows;
}

}  // namespace

TEST_CASE("latest_only gives each key's last record, and resumes from any STATE", "[replay]") {
  for (int seed = 0; seed < scaled(25); ++seed) {
    INFO(seed);
    KeyedLake lake(seed);
    if (lake.chance.one_in(2))
      lake.options.scope.window = {at(lake.chance.between(0, 50)),
                                   at(lake.chance.between(100, 250))};
    const Replayed plain = lake.replay();
    Strings expected = plain.lines("RECORD");
    const auto table = table_of(expected);
    std::erase_if(expected,
                  [&](const std::string& line) { return table.at(key_of(line)) != line; });

    lake.options.scope.latest_only = true;
    lake.options.output.state_interval = 7;
    const Replayed latest = lake.replay();
    REQUIRE(latest.lines("RECORD") == expected);
    CHECK(latest.lines().back() == plain.lines().back());
    std::size_t sent = 0;
    for (const std::string& state : latest.lines("STATE")) {
      sent = std::min(sent + 7, expected.size());
      lake.state = State::parse(state);
      CHECK(lake.replay().lines("RECORD") == Strings(expected.begin() + sent, expected.end()));
    }
  }
}

TEST_CASE("latest_only compares keys by value, and exactly", "[replay]") {
  TestLake lake;
  lake.options.scope.latest_only = true;
  add_keys(lake, {"1", "1.0", "10e-1", R"("1")", R"("a")", R"("\u0061")", R"("A")",
                  "9007199254740993", "9007199254740992", "null", "null", R"({"a":1,"b":2})",
                  R"({"b":2.0, "a":1})", "-0", "0"});
  CHECK(lake.replay().outline() == "S 3 4 6 7 8 9 10 11 13 15");
}

TEST_CASE("latest_only keeps table versions in place, and trusts no damaged chunk", "[replay]") {
  TestLake lake;
  lake.options.scope.latest_only = true;
  lake.add(chunk_key("s", 0, 0),
           {keyed_schema("s"), keyed_line("s", 1, "7", 0, R"(,"version":1)")});
  lake.add(chunk_key("s", 2, 3),
           {keyed_schema("s"), keyed_line("s", 2, "7", 2, R"(,"version":1)"),
            keyed_line("s", 3, "7", 3, R"(,"version":2)"), activation_line("s", 2)});
  // Version 1 is the one that start_date cuts, though none of its records goes out.
  lake.options.scope.window.start = at(1);
  CHECK(lake.replay().outline() == "S 3 A2");

  const std::string packed =
      compress_member(Codec::gzip, joined({keyed_schema("s"), keyed_line("s", 4, "7", 9)}));
  lake.store.files[chunk_key("s", 9, 9)] = packed.substr(0, packed.size() - 2);
  CHECK(lake.replay().output.empty());
  lake.options.scope.max_errors = 1;
  CHECK(lake.replay().outline() == "S 3 A2");
}

TEST_CASE("the finder spills keys that its table cannot hold", "[replay]") {
  const TempFolder folder;
  SpillSpace space(folder.path(), 4096);
  std::vector<std::uint64_t> superseded;
  LatestFinder finder(
      space, 2000, [&](const LatestFinder::Spot& spot) { superseded.push_back(spot.line_number); });
  SpillBuffer records(space);
  for (std::uint64_t line = 0; line < 9000; ++line)
    LatestFinder::write(records, std::to_string(line % 6000), {0, 0, 0, line});
  finder.add(records, {});
  finder.finish({});
  CHECK(superseded.size() == 3000);
  CHECK(std::set(superseded.begin(), superseded.end()).size() == 3000);
  CHECK(std::ranges::max(superseded) == 2999);
  CHECK(space.file.peak_size() > 0);
}

TEST_CASE("the shard of a key is frozen, and the same for all its spellings", "[replay]") {
  const auto shard_of = [](std::vector<std::string_view> key) {
    std::uint64_t index = 0;
    while (!Shard{index, 1000}.holds_key(key)) ++index;
    return index;
  };
  for (const char* one : {"1", "1.0", R"("1")", R"("\u0031.00")"}) CHECK(shard_of({one}) == 309);
  for (const char* word : {R"("Ab")", R"("aB")"}) CHECK(shard_of({word, "-2.50"}) == 721);
  for (const char* time : {R"("2024-03-01T10:00:00Z")", R"("2024-03-01 12:00+02:00")"})
    CHECK(shard_of({time}) == 99);
  CHECK(Shard{125, 1000}.holds_keyless_chunk("a.singer"));
  for (const char* text : {"2/2", "1", "-1/2", "0/0", "a/b", "0/2/3"})
    CHECK_FALSE(Shard::parse(text));
}

TEST_CASE("what goes by a key refuses a change of it, and shards refuse table versions",
          "[replay]") {
  TestLake lake;
  add_keys(lake, {"1"});
  lake.add(chunk_key("s", 2, 2), {keyed_schema("s"), activation_line("s", 1)});
  lake.options.scope.shard = {0, 2};
  CHECK_HOLDS(lake.replay().error_text(), "holds ACTIVATE_VERSION");
  lake.options.output.activation = ActivationMode::never;
  CHECK_FALSE(lake.replay().error);

  lake.add(chunk_key("s", 3, 3), {keyed_schema("s"), schema_line("s"), record_line("s", 3, at(3))});
  CHECK_HOLDS(lake.replay().error_text(), "so shard cannot be used");
  lake.options.scope.shard.reset();
  lake.options.scope.latest_only = true;
  const Replayed replayed = lake.replay();
  CHECK_HOLDS(replayed.error_text(), "so latest_only cannot be used");
  CHECK(replayed.output.empty());
}

TEST_CASE("a plan's units and then the combined state miss nothing, though chunks arrive between",
          "[replay]") {
  for (int seed = 0; seed < scaled(40); ++seed) {
    INFO(seed);
    KeyedLake lake(seed);
    const bool is_changing = seed % 2 == 1;
    const ReplayOptions plain = lake.options;
    const Json plan = lake.inspect([&](const ReplayContext& each) {
      StringSink out;
      plan_work(each, "lake", 2 + (seed % 7), out);
      return Json::parse(out.text);
    });

    Strings sent;
    std::vector<State> states;
    for (const Json& unit : plan["units"].items()) {
      lake.options.scope.streams.patterns =
          StreamPatterns(unit["settings"]["streams"].as_strings().value_or(Strings()));
      lake.options.scope.shard = Shard::parse(unit["settings"]["shard"].text());
      lake.options.scope.window.end =
          parse_time(unit["settings"]["end_date"].text(), {}).value_or(ParsedTime()).instant;
      const Replayed replayed = lake.replay();
      append(sent, replayed.lines("RECORD"));
      states.push_back(replayed.last_state());
      if (is_changing && lake.chance.one_in(2)) lake.add_random_chunk();
    }

    lake.options = plain;
    const Strings all = lake.replay().lines("RECORD");
    const State combined =
        lake.inspect([&](const ReplayContext& each) { return combine_states(each, states); });
    lake.options = plain;
    lake.state = State::parse(combined.value());
    const Replayed rest = lake.replay();
    REQUIRE(rest.error_text() == "no error");
    append(sent, rest.lines("RECORD"));
    CHECK(table_of(sent) == table_of(all));
    if (!is_changing) CHECK(sent.size() == all.size());
    if (!is_changing) CHECK(rest.lines("RECORD").empty());
  }
}

TEST_CASE("batches hold the same records, and each STATE covers only whole files", "[replay]") {
  for (int seed = 0; seed < scaled(12); ++seed) {
    INFO(seed);
    KeyedLake lake(seed);
    // Each of these ends a file early.
    for (const std::string stream : {"a", "b", "keyless"}) {
      for (int i = 0; i < 3; ++i) {
        const int second = lake.chance.between(0, 200);
        lake.add(chunk_key(stream, second, second, ++lake.ids),
                 {keyed_schema(stream), activation_line(stream, i)});
      }
    }
    const TempFolder folder;
    lake.options.scope.latest_only = seed % 2 == 1;
    using ByStream = std::map<std::string, Strings>;
    const auto add_records = [](ByStream& ids, const Replayed& replayed) {
      for (const std::string& line : replayed.lines("RECORD")) {
        const Json message = Json::parse(line);
        ids[message["stream"].text()].push_back(message["record"]["id"].text());
      }
    };
    ByStream expected;
    add_records(expected, lake.replay());

    lake.options.output.batch.emplace(Json::parse(R"({"batch_size":9})"), folder.path());
    const Replayed batched = lake.replay();
    CHECK(batched.lines("RECORD").empty());
    lake.options.output.batch.reset();
    ByStream so_far;
    for (const std::string& line : batched.lines()) {
      const Json message = Json::parse(line);
      if (message["type"].text() == "BATCH") {
        const Strings rows = rows_in(line);
        CHECK(rows.size() <= 9);
        for (const std::string& row : rows)
          so_far[message["stream"].text()].push_back(Json::parse(row)["id"].text());
      } else if (message["type"].text() == "STATE") {
        lake.state = State::parse(line);
        ByStream resumed = so_far;
        add_records(resumed, lake.replay());
        CHECK(resumed == expected);
      }
    }
    CHECK(so_far == expected);
  }
}

TEST_CASE("a batch's rows bring what a target would have added, ahead of ACTIVATE_VERSION",
          "[replay]") {
  TestLake lake;
  const TempFolder folder;
  lake.options.output.batch.emplace(
      Json::parse(R"({"encoding":{"compression":"none"},"storage":{"prefix":"x-"}})"),
      folder.path());
  const std::string time = R"({"type":"string","format":"date-time"})";
  lake.add(
      chunk_key("s", 1, 1),
      {schema_line("s", R"({"t":)" + time + R"(,"text_later":)" + time + "}"),
       R"({"type":"RECORD","stream":"s","version":4,"time_extracted":"2024-03-01T00:00:01Z","record":{"id":1.10,)"
       R"("t":"2024-01-01T10:00:00.5+02:00","text_later":"2024-01-01T10:00+02:00","_sdc_table_version":3}})",
       activation_line("s", 4)});
  lake.add(chunk_key("s", 2, 2), {schema_line("s", R"({"text_later":{"type":"string"}})")});
  const Strings lines = lake.replay().lines();
  REQUIRE(lines.size() == 4);
  CHECK_HOLDS(lines[1], "file://" + folder.path() + "/x-s-");
  CHECK(
      rows_in(lines[1]) ==
      Strings{R"({"id":1.10,"t":"2024-01-01T08:00:00.500Z","text_later":"2024-01-01T10:00+02:00",)"
              R"("_sdc_extracted_at":"2024-03-01T00:00:01Z","_sdc_table_version":4})"});
  CHECK(lines[2] == activation_line("s", 4));

  // A file that cannot be written lets neither its message nor a STATE out.
  lake.options.output.batch.emplace(
      Json::parse(R"({"storage":{"prefix":")" + std::string(300, 'x') + R"("}})"), folder.path());
  const Replayed failed = lake.replay();
  CHECK_HOLDS(failed.error_text(), "File name too long");
  CHECK(failed.lines().size() == 1);
}

TEST_CASE("a batch's date-times change only where a target would misread them", "[replay]") {
  const auto sent = [](const std::string& name, const std::string& value) {
    TestLake lake;
    const TempFolder folder;
    lake.options.output.batch.emplace(Json::object(), folder.path());
    const std::string time = R"({"type":"string","format":"date-time"})";
    lake.add(chunk_key("s", 1, 1),
             {schema_line(
                  "s", R"({"id":)" + time + R"(,"t":)" + time + R"(,"clock":{"format":"time"}})"),
              R"({"type":"RECORD","stream":"s","record":{")" + name + R"(":")" + value + R"("}})"});
    return Json::parse(rows_in(lake.replay().lines("BATCH").at(0)).at(0))[name].text();
  };
  for (const char* kept : {"2024-03-01T08:00:00.000000+00:00", "2024-03-01 08:00:00.123456",
                           "2024-03-01", "9999-12-31T23:59:59-08:00", "no time-at all."}) {
    CHECK(sent("t", kept) == kept);
  }
  CHECK(sent("t", "2024-03-01T23:59:59.9999999Z") == "2024-03-01T23:59:59.999999Z");
  CHECK(sent("t", "9999-12-31 23:59:59.9999999") == "9999-12-31 23:59:59.999999");
  CHECK(sent("clock", "23:59:59.9999999") == "23:59:59.999999");
  CHECK(sent("id", "2024-03-01T08:00:00.000000+00:00") == "2024-03-01T08:00:00Z");
  CHECK(sent("_sdc_deleted_at", "2024-03-01T10:00:00+02:00") == "2024-03-01T08:00:00Z");
}

}  // namespace singerlake::testing
