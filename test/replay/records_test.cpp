#include "support/reference_codecs.hpp"
#include "support/test_lake.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

std::string record_with(const std::string& record, const std::string& more = "") {
  return R"({"type":"RECORD","stream":"s","record":)" + record + more + "}";
}

std::string time_member(const std::string& time) {
  return R"(,"time_extracted":")" + time + '"';
}

Replayed replay_file(const std::string& name, Strings lines) {
  TestLake lake;
  lake.store.single_file = true;
  lines.insert(lines.begin(), schema_line("s"));
  lake.add(name, lines);
  return lake.replay();
}

}  // namespace

TEST_CASE("a record goes out byte for byte", "[replay]") {
  const Strings records{
      record_with(R"({"a":1.10, "b":1E+400,"c":123456789012345678901234567890})",
                  time_member("2024-03-01T00:00:00.10+00:00")),
      record_with(R"({"a":"\ud800\u0000\/","a":-0})", time_member("2024-03-01T00:00:01Z")),
      record_with(R"({"a":NaN,"b":-Infinity})", time_member("2024-03-01T00:00:02Z")),
      record_with(R"({"a":Infinity})", time_member("2024-03-01T00:00:03Z"))};
  const Replayed replayed = replay_file("a.jsonl", records);
  CHECK(replayed.lines("RECORD") == records);
  CHECK_HOLDS(replayed.log, "2 records held NaN or Infinity");
  CHECK_HOLDS(replayed.log, "a.jsonl, line 4");
}

TEST_CASE("only the type and the time are ever mended", "[replay]") {
  const std::string record = R"({"type":"record","time_extracted":1.10})";
  const std::string sdc = R"({"_sdc_extracted_at":"2024-03-01 00:00:02"})";
  const Replayed replayed = replay_file(
      "a",
      {R"({ "time_extracted" : "2024-03-01t02:00:00+02:00", "type":"record","stream":"s","record":)" +
           record + "}",
       record_with(sdc) + "  ", record_with("{}", R"(,"time_extracted":null)")});
  CHECK(
      replayed.lines("RECORD") ==
      Strings{
          R"({ "time_extracted" : "2024-03-01T00:00:00Z", "type":"RECORD","stream":"s","record":)" +
              record + "}",
          record_with(sdc, time_member("2024-03-01T00:00:02Z")) + "  ",
          record_with("{}", time_member("2024-03-01T00:00:02Z"))});
}

TEST_CASE("a record with no time borrows one, with a warning", "[replay]") {
  const auto untimed = [](int id) { return record_line("s", id, std::nullopt); };
  SECTION("from the record before, or else the next") {
    const Replayed replayed = replay_file("a", {untimed(1), untimed(2), record_line("s", 3, at(9)),
                                                record_line("s", 4, at(5)), untimed(5)});
    CHECK(replayed.lines("RECORD") ==
          Strings{record_line("s", 4, at(5)), record_line("s", 5, at(5)),
                  record_line("s", 1, at(9)), record_line("s", 2, at(9)),
                  record_line("s", 3, at(9))});
    CHECK_HOLDS(replayed.log, "3 records had no time, and took that of a neighbouring record");
  }
  SECTION("from the file's name") {
    const Replayed replayed = replay_file("s-20240301T000007.singer", {untimed(1), untimed(2)});
    CHECK(replayed.lines("RECORD") ==
          Strings{record_line("s", 1, at(7)), record_line("s", 2, at(7))});
    CHECK_HOLDS(replayed.log, "the file's name");
  }
  SECTION("from the file's modification time") {
    const Replayed replayed = replay_file("a", {untimed(1)});
    CHECK(replayed.lines("RECORD") == Strings{record_line("s", 1, MemoryStore().modified)});
    CHECK_HOLDS(replayed.log, "modification time");
  }
}

TEST_CASE("what editors add, and what is not a record, never reaches the output", "[replay]") {
  TestLake lake;
  lake.store.files["a.singer"] = "\xEF\xBB\xBF" + schema_line("s") + "\r\n\r\n \t\n" +
                                 R"({"type":"STATE","value":{"upstream":1}})" + "\n" +
                                 R"({"type":"METRIC"})" + "\r\n" + record_line("s", 1, at(1));
  const Replayed replayed = lake.replay();
  CHECK(replayed.output.starts_with(joined({schema_line("s"), record_line("s", 1, at(1))})));
  CHECK(replayed.outline() == "S 1");
  CHECK(replayed.output.find("upstream") == std::string::npos);
  CHECK_HOLDS(replayed.log, "unknown type (first: METRIC in a.singer, line 5)");
}

TEST_CASE("a fault stops the run before anything that could sort after it", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1, 9, 10, 30});
  const std::string key = chunk_key("s", 10, 20);
  const Strings sound{schema_line("s"), record_line("s", 11, at(11)), record_line("s", 12, at(12))};
  std::string cause;

  SECTION("a bad line") {
    lake.add(key, {sound[0], sound[1], "", "{oops}"});
    cause = ", line 4: not valid JSON at byte 2";
  }
  SECTION("a bad header") {
    lake.add(key, {sound[1]});
    cause = ", line 1: a RECORD of 's' comes before any SCHEMA";
  }
  SECTION("a bad time") {
    lake.add(key, {sound[0], record_with("{}", time_member("soon"))});
    cause = R"(, line 2: time_extracted is "soon")";
  }
  SECTION("a line that is too long") {
    lake.options.resources.max_line_size = 1000;
    lake.add(key, {sound[0], std::string(100'000, 'x')});
    cause = ", line 2: the line is longer than max_line_size";
  }
  SECTION("a checksum that fails after sound lines") {
    std::string& file = lake.store.files[key] = compress(Codec::gzip, joined(sound));
    file[file.size() - 6] ^= 1;
    cause = "gzip data is damaged";
  }
  SECTION("damage that first shows as a bad line") {
    std::string& file = lake.store.files[key] =
        compress(Codec::gzip, joined(sound) + std::string(100'000, '\n'), 0);
    file[file.find("RECORD") - 1] = '?';
    cause = "gzip data is damaged";
  }
  const Replayed replayed = lake.replay();
  CHECK(replayed.outline() == "S 1 9");
  CHECK(replayed.output.ends_with('\n'));
  CHECK(replayed.error_text().starts_with(key));
  CHECK_HOLDS(replayed.error_text(), cause);
}

TEST_CASE("a fault in a file with no range stops the run before any record", "[replay]") {
  TestLake lake;
  lake.add_chunk("s", {1});
  lake.add("raw/tap/s/more.singer", {schema_line("s"), record_line("s", 5, at(5)), "{"});
  CHECK(lake.replay().outline().empty());
  CHECK_HOLDS(lake.replay().error_text(), "more.singer, line 3");
}

}  // namespace singerlake::testing
