// The message parsers must agree, and every splice must leave valid JSON with the same values.
#include "singerlake/catalog/catalog.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/hazards.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/validator.hpp"
#include "singerlake/singer/lenient_parser.hpp"
#include "singerlake/singer/line_editor.hpp"
#include "singerlake/singer/message_parser.hpp"
#include "singerlake/singer/projector.hpp"
#include "singerlake/singer/record_template.hpp"
#include "singerlake/singer/renames.hpp"
#include "singerlake/singer/sanitize.hpp"

#include "fuzz/fuzzing.hpp"

namespace singerlake::testing {
namespace {

std::string summary_by(auto& parser, std::string_view line) {
  try {
    const Envelope envelope = parser.parse(line);
    return std::string(envelope.type_name)
        .append(envelope.stream)
        .append(envelope.time_extracted.value_or("-"))
        .append(envelope.extracted_at.value_or("-"));
  } catch (const Error&) {
    return "bad line";
  }
}

// Drops "a" at the top and within "b".
Selection without_a() {
  const Catalog catalog([](const auto& take) {
    take(R"({"streams":[{"stream":"s","metadata":[
      {"breadcrumb":["properties","a"],"metadata":{"selected":false}},
      {"breadcrumb":["properties","b","properties","a"],"metadata":{"selected":false}},
      {"breadcrumb":["properties","b","items","properties","a"],"metadata":{"selected":false}}]}]})");
  });
  return catalog.streams().front().selection;
}

void check_splices(const std::string& line, Json expected) {
  static const Selection selection = without_a();
  Projector projector;
  LineEditor editor;
  const bool has_time = expected.contains("time_extracted");
  const std::string_view spliced = editor.normalize(
      projector.project({line}, selection, {}, {{"n"}, R"("n":1)"}),
      {.lower_case_type = true, .unusual_time = has_time, .missing_time = !has_time}, {});

  Json& record = *expected.find("record");
  record.erase("a");
  record.set("n", Json::integer(1));
  if (Json* inner = record.find("b")) {
    inner->erase("a");
    for (Json& item : inner->items()) item.erase("a");
  }
  expected.set("type", Json::string("RECORD"));
  expected.set("time_extracted", Json::string("1970-01-01T00:00:00Z"));
  require(Json::parse(spliced) == expected);
}

void check_mends(const std::string& line, Json expected) {
  std::string mended;
  sanitize(line, mended);
  find_hazards(record_in({mended}), [](Hazard, std::string_view) { require(false); });
  require(!json::check(mended).flaw);

  const std::vector<std::string> keys{"a"};
  PropertyFinder finder;
  finder.look_for(keys);
  const auto values = finder.find_in({line});
  Json& record = *expected.find("record");
  require(values[0].empty() ? !record.contains("a") : Json::parse(values[0]) == record["a"]);
  has_values_for({line}, keys);

  try {
    StreamRenames{"t", {{"a", "b"}}, {"b"}}.apply_to_line(line, mended);
  } catch (const Error&) {
    return;
  }
  require(!record.contains("a") || !record.contains("b"));
  if (record.contains("a")) record.set("b", record["a"]);
  record.erase("a");
  expected.set("stream", Json::string("t"));
  require(Json::parse(mended) == expected);
}

// The input is a sample and a line, or one line for both.
void check_template(const std::string& input) {
  const std::string sample = input.substr(0, input.find('\n'));
  const std::string line = input.substr(input.find('\n') + 1);
  LenientParser lenient;
  if (summary_by(lenient, sample) == "bad line") return;
  const Envelope envelope = lenient.parse(sample);
  if (envelope.type != MessageType::record || envelope.has_non_finite_number) return;

  struct Fitter {
    Envelope parse(std::string_view /*line*/) const { return *fitted; }
    const Envelope* fitted;
  };
  RecordTemplate fitted;
  fitted.make_from(sample);
  const std::string padded = line + std::string(json::Template::padding, '"');
  const std::string_view text = std::string_view(padded).substr(0, line.size());
  const std::size_t size = fitted.read(text);
  const std::string padded_sample = sample + std::string(json::Template::padding, '"');
  for (std::size_t i = 0; i < json::Template::fits_before_learning; ++i)
    fitted.read(std::string_view(padded_sample).substr(0, sample.size()));
  require(fitted.read(text) == size);  // What it has learned changes no answer.
  if (size == 0 || size != text.size()) return;
  const Fitter fitter{&fitted.envelope()};
  require(summary_by(fitter, text) == summary_by(lenient, text));
  static const Selection selection = without_a();
  require(Projector().project({text, &fitted}, selection, {}, {}) ==
          Projector().project({text}, selection, {}, {}));
}

}  // namespace

void try_input(const std::string& input) {
  check_template(input);
  static MessageParser fast;
  LenientParser lenient;
  const std::string padded = input + std::string(MessageParser::padding, '\0');
  const std::string summary = summary_by(lenient, input);
  require(summary_by(fast, std::string_view(padded).substr(0, input.size())) == summary);
  if (json::check(input).flaw) return;

  const Json value = Json::from_checked(input);
  require(Json::parse(to_string(value, JsonStyle::pretty)) == value);
  if (summary != "bad line" && lenient.parse(input).type == MessageType::record) {
    check_splices(input, value);
    check_mends(input, value);
  }
  if (value.items().size() == 2) {
    std::vector<Widening> widenings;
    merge_schemas(value.items()[0], value.items()[1], widenings);
    for (const Dialect dialect : {Dialect::draft7, Dialect::python})
      RecordValidator(value.items()[0], dialect).check(to_string(value.items()[1]));
  }
}

}  // namespace singerlake::testing
