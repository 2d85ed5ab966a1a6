#include <algorithm>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/ingest/context.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/store/local_writer.hpp"

#include "support/reference_codecs.hpp"
#include "support/temp_folder.hpp"
#include "support/test_target.hpp"

namespace singerlake::testing {
namespace {

std::string file_ending_in(const TestTarget& target, std::string_view suffix) {
  for (const auto& [key, content] : target.files()) {
    if (key.ends_with(suffix)) return content;
  }
  return "no such file";
}

std::string batch_line(const std::string& url, const std::string& format = "jsonl") {
  return R"({"type":"BATCH","stream":"s","encoding":{"format":")" + format +
         R"(","compression":"gzip"},"manifest":[")" + url + R"("]})";
}

}  // namespace

TEST_CASE("lines are stored as they came, but for the type and a missing time", "[ingest]") {
  const TestTarget target;
  const std::string unusual =
      R"({"type":"RECORD","stream":"s","record":{},"time_extracted":"2024-03-01 01:00:01+01:00"})";
  const std::string front = R"("stream":"s","record":{"_sdc_extracted_at":"2024-03-01T00:00:09"})";
  target.run_on_text(
      "\xEF\xBB\xBF"
      R"({"type": "schema", "stream":"s","schema":{}})"
      "\r\n\n" +
      unusual + "\n" + R"({"type":"record",)" + front + "}");
  CHECK(target.files() == Files{{chunk_key("s", 1, 9),
                                 joined({R"({"type": "SCHEMA", "stream":"s","schema":{}})", unusual,
                                         R"({"type":"RECORD",)" + front +
                                             R"(,"time_extracted":"2024-03-01T00:00:09Z"})"})}});
}

TEST_CASE("the time of receipt does not follow a clock that goes back", "[ingest]") {
  const TestTarget target;
  LocalWriter store("/lake", target.disk);
  StringSink states;
  IngestContext context(store, target.options, states);
  const Instant before_the_step{Instant::now().seconds + 3600};
  context.last_receipt = before_the_step;
  CHECK(context.time_of_receipt() == before_the_step);
}

TEST_CASE("records with no time get the time of receipt, and keep their order", "[ingest]") {
  TestTarget target;
  target.options.add_record_metadata = true;
  const std::string before = to_string(Instant{Instant::now().seconds});
  target.run(
      {schema_line("s"), record_line("s", 1, std::nullopt), record_line("s", 2, std::nullopt)});
  const Replayed replayed = target.replay();
  CHECK(replayed.outline() == "S 1 2");
  CHECK(replayed.log.empty());
  const Json first = Json::parse(replayed.lines("RECORD").at(0));
  CHECK(first["time_extracted"].text().substr(0, 19) >= before.substr(0, 19));
  CHECK(first["record"]["_sdc_extracted_at"] == first["time_extracted"]);
  CHECK(first["record"].contains("_sdc_received_at"));
  CHECK_HOLDS(replayed.lines("SCHEMA").at(0), "_sdc_received_at");
}

TEST_CASE("a stated time that overtakes a time of receipt is warned of, once", "[ingest]") {
  const auto warnings = [](const Strings& records) {
    Strings lines{schema_line("s"), schema_line("other")};
    lines.insert(lines.end(), records.begin(), records.end());
    const std::string log = TestTarget().run(lines).log;
    return std::ranges::count_if(split(log, '\n'), [](std::string_view line) {
      return line.find("an older row may win") != std::string_view::npos;
    });
  };
  const std::string untimed = record_line("s", 1, std::nullopt);
  CHECK(warnings({untimed, record_line("s", 1, at(1)), record_line("s", 1, at(2))}) == 1);
  CHECK(warnings({record_line("s", 1, at(1)), untimed, untimed}) == 0);
  CHECK(warnings({untimed, record_line("other", 1, at(1))}) == 0);
}

TEST_CASE("the SCHEMA is a member of its own, and only a changed one starts a chunk", "[ingest]") {
  TestTarget target;
  target.options.codec = Codec::bzip2;
  const std::string respelled =
      R"({"stream":"s", "type":"SCHEMA","key_properties":["id"],"schema":{"properties":{},"type":"object"}})";
  target.run({schema_line("s"), record_line("s", 1, at(1)), respelled, record_line("s", 2, at(2)),
              schema_line("s", "{}", "[]"), record_line("s", 3, at(3))});
  REQUIRE(target.keys() == Strings{chunk_key("s", 1, 2) + ".bz2", chunk_key("s", 3, 3) + ".bz2"});
  const std::string file = target.files().begin()->second;
  CHECK(decode_with_libbz2(file.substr(0, file.find("BZh", 1))).plain == schema_line("s") + '\n');
}

TEST_CASE("a STATE after every record causes no chunk, and is echoed bare", "[ingest]") {
  TestTarget target;
  Strings lines{R"({"type":"STATE","value": {"first": 1.10} })", schema_line("s")};
  for (int id = 1; id <= 100; ++id)
    lines.insert(lines.end(), {record_line("s", id, at(id)), state_line(id)});
  target.options.max_chunk_records = 60;
  const Strings states = target.run_on_text(joined(lines), 50).states;
  CHECK(states == Strings{R"({"first": 1.10})", "59", "60", "100"});
  CHECK(target.keys().size() == 2);
}

TEST_CASE("ACTIVATE_VERSION is stored in its place, with a time", "[ingest]") {
  const TestTarget target;
  target.run({activation_line("s", 1), schema_line("s"), activation_line("s", 2),
              record_line("s", 9, at(9)), activation_line("s", 3), record_line("s", 10, at(10)),
              schema_line("t"), activation_line("t", 4)});
  const Replayed replayed = target.replay();
  CHECK(replayed.outline() == "S A1 A2 9 A3 10 S A4");
  CHECK(target.keys().at(0) == chunk_key("s", 9, 10));
  for (const std::string& line : replayed.lines("ACTIVATE_VERSION"))
    CHECK_HOLDS(line, "time_extracted");
  CHECK_HOLDS(target.run({activation_line("u", 1)}).error, "stdin, line 1: no SCHEMA of 'u' came");
}

TEST_CASE("a stream that only ever had a SCHEMA is kept once", "[ingest]") {
  const TestTarget target;
  target.run({schema_line("empty"), schema_line("s"), record_line("s", 1, at(1))});
  target.run({schema_line("empty"), schema_line("s")});
  CHECK(target.keys().size() == 2);
  CHECK(target.replay().outline() == "S 1 S");
}

TEST_CASE("no name leaves its folder, hides or collides, and each can be selected", "[ingest]") {
  const std::string long_name(300, 'x');
  const Strings names{"..",
                      ".",
                      "",
                      ".hidden",
                      "a/b",
                      "a%2Fb",
                      "a b!:?*",
                      "lost+found",
                      "$RECYCLE.BIN",
                      "raw",
                      "2023",
                      "x.",
                      long_name + '1',
                      long_name + '2',
                      std::string(100, '/'),
                      "\xE6\x97\xA5",
                      "a-20240301T000000Z-20240301T000000Z"};
  TestTarget target;
  target.options.tap_id = "../" + long_name;
  for (const std::string& name : names)
    target.run({schema_line(name), record_line(name, 1, at(1))});
  std::set<std::string> folders;
  for (const std::string& key : target.keys()) {
    CAPTURE(key);
    CHECK(std::ranges::count(key, '/') == 3);
    CHECK(key.find("/.") == std::string::npos);
    CHECK(key.size() - key.rfind('/') < 230);
    folders.insert(key.substr(0, key.rfind('/')));
  }
  CHECK(folders.size() == names.size());

  TestLake lake;
  lake.store.files = target.files();
  lake.options.scope.tap_id = target.options.tap_id;
  for (const std::string& name : names) {
    lake.options.scope.streams.patterns = {name};
    CHECK(lake.replay().lines("RECORD") == Strings{record_line(name, 1, at(1))});
  }
}

TEST_CASE("a line that cannot be stored is kept as it came, with the reason", "[ingest]") {
  TestTarget target;
  target.options.max_line_size = 1000;
  const Strings bad{"caf\xE9\r", record_line("t", 1, at(1)), std::string(700'000, 'x')};
  const Strings lines{schema_line("s"), record_line("s", 1, at(1)), state_line(1), bad[0], bad[1],
                      bad[2],           record_line("s", 2, at(2)), state_line(2)};
  SECTION("and past max_errors ends the run, after what came before") {
    const Ingested ingested = target.run(lines);
    CHECK_HOLDS(ingested.error, "stdin, line 4: the line is not a JSON object");
    CHECK_HOLDS(ingested.error, "kept in /lake/rejected/tap/");
    CHECK(ingested.states == Strings{"1"});
    CHECK(target.replay().outline() == "S 1");
    CHECK(file_ending_in(target, ".rejected") == bad[0] + '\n');
  }
  SECTION("and within max_errors is passed over") {
    target.options.max_errors = 3;
    const Ingested ingested = target.run(lines);
    CHECK(ingested.states == Strings{"2"});
    CHECK_HOLDS(ingested.log, "kept 3 rejected lines");
    CHECK(target.replay().outline() == "S 1 2");
    CHECK(target.replay().log.empty());
    CHECK((file_ending_in(target, ".rejected") == joined(bad)));
    CHECK_HOLDS(
        file_ending_in(target, ".jsonl"),
        R"({"file":"stdin","line":5,"reason":"a RECORD of 't' comes before any SCHEMA of it"})");
  }
}

TEST_CASE("a cut last line, or compressed input, fails whatever max_errors is", "[ingest]") {
  TestTarget target;
  target.options.max_errors.reset();
  const std::string sound = joined({schema_line("s"), record_line("s", 1, at(1))});
  CHECK_HOLDS(target.run_on_text(sound + R"({"type":"REC)").error, "ends in mid-line");
  CHECK(target.replay().outline() == "S 1");
  CHECK(file_ending_in(target, ".rejected") == R"({"type":"REC)");
  CHECK_HOLDS(target.run_on_text(compress(Codec::gzip, sound)).error, "stdin is compressed");
}

TEST_CASE("a BATCH is stored as records", "[ingest]") {
  const TempFolder folder;
  TestTarget target;
  target.options.max_errors = 1;
  const std::string rows = "{\"id\": 1.10}\n{\"id\":2},\"stream\":\"t\",\"x\":{}\n{\"id\":3}";
  std::string packed = compress(Codec::gzip, rows);

  SECTION("row by row") {
    folder.write("a b.json.gz", packed);
    const Ingested ingested =
        target.run({schema_line("s"), batch_line("file://" + folder.path() + "/a%20b.json.gz"),
                    state_line(1)});
    CHECK(ingested.states == Strings{"1"});
    CHECK(target.replay().outline() == "S 1.10 3");
    CHECK_HOLDS(ingested.log, "a b.json.gz, line 2");
  }
  SECTION("with the table version of each") {
    const std::string path = folder.write("versioned", R"( {"id":1,"_sdc_table_version": 7}
{"id":2,"in":{"_sdc_table_version":7},"_sdc_table_version":null})");
    target.run({schema_line("s"), batch_line("file://" + path)});
    const Strings records = target.replay().lines("RECORD");
    CHECK(Json::parse(records.at(0))["version"].text() == "7");
    CHECK_FALSE(Json::parse(records.at(1)).contains("version"));
  }
  SECTION("or not at all") {
    packed[packed.size() - 5] ^= 1;
    const std::vector<std::pair<std::string, std::string>> cases{
        {batch_line("file://" + folder.write("damaged", packed)), "gzip data is damaged"},
        {batch_line("file://" + folder.path() + "/none"), "No such file"},
        {batch_line("s3://bucket/a"), "only local files"},
        {batch_line("/a", "parquet"), "only jsonl"}};
    for (const auto& [line, cause] : cases) {
      const Ingested ingested = target.run({schema_line("s"), line, state_line(1)});
      CHECK_HOLDS(ingested.error, cause);
      CHECK(ingested.states.empty());
    }
    CHECK(target.replay().outline() == "S");
  }
}

}  // namespace singerlake::testing
