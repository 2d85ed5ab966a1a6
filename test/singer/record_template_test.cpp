#include "singerlake/singer/record_template.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "singerlake/catalog/catalog.hpp"
#include "singerlake/singer/message_parser.hpp"
#include "singerlake/singer/projector.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// A line, and behind it the readable bytes that a template needs.
class PaddedLine {
 public:
  explicit PaddedLine(const std::string& line, const std::string& following = "\n")
      : bytes_(line + following + std::string(MessageParser::padding, '"')), size_(line.size()) {}
  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::string bytes_;
  std::size_t size_;
};

std::string filled(std::string pattern, Chance& chance) {
  for (std::size_t at = 0; (at = pattern.find('?', at)) != std::string::npos;) {
    pattern.replace(
        at, 1,
        chance.pick({"0", "-12.5e+3", "12345678901234567890123", "null", "true", R"("")",
                     R"("a text of more than thirty-two bytes, \"}")", "\"\xC3\xA9\\ud800\"", "[]",
                     R"({ "x":1, "y":[2], "new":3 })", R"([{"x":1,"y":2}])"}));
  }
  return pattern;
}

// These cache what they learn from a template, so each side of a comparison has its own.
struct Readers {
  Readers() { finder.look_for(keys); }
  static inline const Strings keys{"id", "k"};
  PropertyFinder finder;
  Projector projector;
};

std::string all_that_is_read(const Envelope& envelope, RecordLine line, Readers& readers) {
  static const Catalog catalog = catalog_from(Json::parse(R"({"streams":[{"stream":"s","metadata":[
      {"breadcrumb":["properties","id"],"metadata":{"selected":true}},
      {"breadcrumb":["properties","a"],"metadata":{"selected":false}},
      {"breadcrumb":["properties","b","properties","x"],"metadata":{"selected":false}},
      {"breadcrumb":["properties","b","properties","y"],"metadata":{"selected":true}},
      {"breadcrumb":["properties","b","items","properties","x"],"metadata":{"selected":false}}]}]})"));
  static const AddedMembers added{{"n"}, R"("n":1)"};

  const Strings& keys = Readers::keys;
  auto& [finder, projector] = readers;
  const auto values = finder.find_in(line);
  const std::string shaped(
      projector.project(line, catalog.streams().front().selection, keys, added));
  return fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", envelope.stream, envelope.has_time_member,
                     envelope.time_extracted.value_or("-"), envelope.extracted_at.value_or("-"),
                     envelope.table_version, envelope.has_non_finite_number, record_in(line),
                     fmt::join(values, ","), has_values_for(line, keys), shaped,
                     projector.held_back());
}

}  // namespace

TEST_CASE("what fits a template is read and projected just as it is without one", "[singer]") {
  const Strings patterns{
      R"({"type":"RECORD","stream":"s","record":{"id":?,"a":?,"b":?,"k":?},"time_extracted":"T"})",
      (R"({"time_extracted": "T", "version": 7, "record": { "b" : ?, "new": ?, "n": ? } , )"
       R"("type": "RECORD", "stream": "s"})"),
      R"({"type":"RECORD","stream":"\u0073","record":{"_sdc_extracted_at":"U","\u0061":?,"a":?}})",
      (R"({"type":"RECORD","stream":"s","time_extracted":"V","time_extracted":"T",)"
       R"("record":{"k":?,"id":?,"id":?,"_sdc_extracted_at":?}})"),
      R"({"type":"RECORD","stream":"s","time_extracted":null,"record":{"id":?}})"};
  const std::string_view bytes = "{}[]\",:\\ 019.eEtfnuN\t\r\x01\xC3\xA9";
  Chance chance(1);
  RecordTemplate fitted;
  LenientParser lenient;
  Readers with;
  Readers without;
  int mangled_fits = 0;
  for (int round = 0; round < 100; ++round) {
    const std::string& pattern = patterns[chance.below(patterns.size())];
    std::string sample = pattern;
    std::ranges::replace(sample, '?', '1');
    fitted.make_from(sample);
    for (int i = 0; i < 200; ++i) {
      std::string line = filled(pattern, chance);
      const int edits = chance.between(0, 2);
      for (int edit = 0; edit < edits; ++edit) {
        line.replace(chance.below(line.size()), chance.below(2), chance.below(2),
                     bytes[chance.below(bytes.size())]);
      }
      CAPTURE(line);
      const PaddedLine padded(line);
      const bool fits = fitted.read(padded.text()) == line.size();
      REQUIRE((fits || edits > 0));
      if (!fits) continue;
      mangled_fits += edits > 0 ? 1 : 0;
      REQUIRE(all_that_is_read(fitted.envelope(), {padded.text(), &fitted}, with) ==
              all_that_is_read(lenient.parse(line), {line}, without));
    }
  }
  CHECK(mangled_fits > 1000);
}

TEST_CASE("the bytes behind a line cannot complete it", "[singer]") {
  const std::string whole = R"({"type":"RECORD","stream":"s","record":{"a":12,"b":"text"}})";
  RecordTemplate fitted;
  fitted.make_from(whole);
  // The second round is after the template has learned its patterns.
  for (int round = 0; round < 2; ++round) {
    for (std::size_t size = 0; size < whole.size(); ++size)
      CHECK(fitted.read(PaddedLine(whole.substr(0, size), whole.substr(size)).text()) == 0);
    for (std::size_t i = 0; i < json::Template::fits_before_learning; ++i)
      REQUIRE(fitted.read(PaddedLine(whole + '}').text()) == whole.size());
  }
}

TEST_CASE("a parser follows the records' keys, and checks what fits as fully", "[singer]") {
  MessageParser parser;
  const auto parse = [&](const std::string& key, const std::string& value) {
    return parser.parse(
        PaddedLine(
            fmt::format(R"({{"type":"RECORD","stream":"s","record":{{"{}":{}}}}})", key, value))
            .text());
  };
  for (const char* key : {"a", "b"}) {
    CHECK(parse(key, "1").fitted == nullptr);
    for (int i = 0; i < 50; ++i) parse(key, "1");
    CHECK(parse(key, "2").fitted != nullptr);
  }
  CHECK(parse("b", "NaN").has_non_finite_number);
  CHECK_FALSE(parse("b", "1").has_non_finite_number);
  const auto nested = [](std::size_t depth) {
    return std::string(depth - 2, '[') + std::string(depth - 2, ']');
  };
  CHECK(parse("b", nested(1000)).fitted != nullptr);
  CHECK_HOLDS(error_of([&] { parse("b", nested(1001)); }), "nested more than 1,000");
  CHECK_HOLDS(error_of([&] { parse("b", "\"caf\xE9\""); }), "not UTF-8");
}

}  // namespace singerlake::testing
