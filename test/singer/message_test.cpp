#include <fmt/format.h>

#include "singerlake/singer/interner.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/message_parser.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// The envelope in a few words, or the error.
std::string reading_by(auto& parser, const std::string& line) {
  const std::string padded = line + std::string(MessageParser::padding, ' ');
  try {
    const Envelope envelope = parser.parse(std::string_view(padded).substr(0, line.size()));
    return fmt::format("{} {} time={} sdc={} version={}{}", envelope.type_name, envelope.stream,
                       envelope.time_extracted.value_or(envelope.has_time_member ? "null" : ""),
                       envelope.extracted_at.value_or(""), envelope.table_version,
                       envelope.has_non_finite_number ? " NaN" : "");
  } catch (const Error& error) {
    return error.what();
  }
}

std::string reading_of(const std::string& line) {
  MessageParser parser;
  return reading_by(parser, line);
}

std::string record_of(const std::string& value) {
  return R"({"type":"RECORD","stream":"s","record":{"v":)" + value + "}}";
}

}  // namespace

TEST_CASE("an envelope is read in any order and spelling", "[singer]") {
  CHECK(reading_of(
            R"({"time_extracted":"T","record":{},"version":7,"stream":"s","type":"RECORD"})") ==
        "RECORD s time=T sdc= version=7");
  CHECK(reading_of(R"( { "\u0074ype" : "record" , "stream" : "\u00e9" , "record" : { } } )") ==
        "record \xC3\xA9 time= sdc= version=");
  CHECK(reading_of(R"({"type":"RECORD","stream":"s","time_extracted":null,)"
                   R"("record":{"type":"x","_sdc_extracted_at":"T"}})") ==
        "RECORD s time=null sdc=T version=");
}

TEST_CASE("values that simdjson refuses still pass", "[singer]") {
  for (const char* value : {"1E+400", "123456789012345678901234567890", R"("\ud800")"}) {
    CHECK(reading_of(record_of(value)) == "RECORD s time= sdc= version=");
  }
  CHECK(reading_of(record_of("[NaN]")).ends_with(" NaN"));
  CHECK(reading_of(record_of('"' + std::string(400'000, 'x') + '"')).starts_with("RECORD s"));
}

TEST_CASE("a bad line is told what is wrong with it", "[singer]") {
  const auto nested = [](std::size_t depth) {
    return record_of(std::string(depth - 2, '[') + '1' + std::string(depth - 2, ']'));
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {record_of("tru"), "not valid JSON at byte 45"},
      {record_of("01"), "not valid JSON"},
      {record_of("[1}"), "not valid JSON"},
      {record_of("\"caf\xE9\""), "not UTF-8"},
      {R"({"type":"RECORD","str)", "cut short"},
      {nested(1001), "nested more than 1,000"},
      {"INFO starting sync", "a log line"},
      {"{", "pretty-printed"},
      {R"({"id":1})", "not a Singer message"},
      {R"({"type":"RECORD","record":{}})", R"(no "stream")"},
      {R"({"type":"RECORD","stream":"s","record":[]})", R"(no "record" object)"},
      {R"({"type":"SCHEMA","stream":"s"})", R"(no "schema" object)"},
      {R"({"type":"ACTIVATE_VERSION","stream":"s"})", R"(no "version")"},
      {R"({"type":"RECORD","stream":"s","record":{},"time_extracted":17})", "is 17, not a time"},
  };
  for (const auto& [line, cause] : cases) CHECK_HOLDS(reading_of(line), cause);
  CHECK(reading_of(nested(1000)).starts_with("RECORD s"));
}

TEST_CASE("the fast and the lenient parser agree on mangled lines", "[singer]") {
  const Strings sound{
      R"({"type":"RECORD","stream":"s","record":{"a":[1.5e3,true,null],"b":"\n\u00e9"},)"
      R"("version":12,"time_extracted":"T"})",
      R"({"type":"RECORD","stream":"a","stream":"b","record":{"_sdc_extracted_at":"U"}})"};
  const std::string_view bytes = "{}[]\",:\\ 019.eEtfnu\t\x01\xC3\xA9";
  MessageParser fast;
  LenientParser lenient;
  Chance chance(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string line = sound[i % 2];
    for (int edits = chance.between(1, 2); edits > 0; --edits) {
      line.replace(chance.below(line.size()), chance.below(2), chance.below(2),
                   bytes[chance.below(bytes.size())]);
    }
    CAPTURE(line);
    REQUIRE(reading_by(fast, line) == reading_by(lenient, line));
  }
}

TEST_CASE("a SCHEMA is kept as stored, but for its type and its keys", "[singer]") {
  Interner interner;
  const auto intern = [&](const std::string& line) -> const SchemaMessage& {
    LenientParser parser;
    return interner.schema(line, parser.parse(line));
  };
  const std::string stored =
      R"({"type": "SCHEMA", "stream": "s", "schema": {}, "key_properties": []})";
  CHECK(intern(stored).line == stored);
  const SchemaMessage& mended = intern(R"({"schema":{},"type":"schema","stream":"s"})");
  CHECK(mended.line == R"({"schema":{},"type":"SCHEMA","stream":"s","key_properties":[]})");
  CHECK(mended.identity == intern(stored).identity);

  const std::string front = R"({"type":"SCHEMA","stream":"s","schema":{},"key_properties":)";
  CHECK(intern(front + "null}").line == front + "[]}");
  CHECK(intern(front + R"("id"})").line == front + R"(["id"]})");
  CHECK(intern(front + R"("id"})").identity != mended.identity);
  CHECK_HOLDS(error_of([&] { intern(front + "[1]}"); }), "not a list of names");
}

TEST_CASE("more streams than the limit are refused", "[singer]") {
  Interner interner;
  for (std::size_t i = 0; i < Interner::most_streams; ++i) interner.stream(std::to_string(i));
  CHECK(interner.stream("0").index == 0);
  CHECK_HOLDS(error_of([&] { interner.stream("one more"); }), "at most 100,000 streams");
}

}  // namespace singerlake::testing
