#include <algorithm>

#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/codec/decompressor.hpp"
#include "singerlake/lake/chunk.hpp"

#include "support/test_target.hpp"

namespace singerlake::testing {
namespace {

struct Sent {
  Instant time;
  std::string stream;
  std::string line;
  std::string schema;  // The line in force.
  std::size_t number;
};

struct RandomTap {
  explicit RandomTap(Chance& chance) {
    const bool in_order = !chance.one_in(3);
    std::map<std::string, std::string> schemas;
    std::int64_t second = 0;
    for (int id = chance.between(1, 150); id > 0; --id) {
      const std::string stream = chance.pick({"a", "a-1", "../b c", "\xC3\xA9"});
      if (!schemas.contains(stream) || chance.one_in(25)) {
        lines.push_back(schemas[stream] = schema_line(stream, chance.pick({"{}", R"({"v":{}})"})));
      }
      second = in_order ? second + chance.pick({0, 0, 0, 1, 70}) : chance.between(0, 3);
      const Instant time = at(second, in_order ? 5 : chance.pick({0, 999'999'999}));
      const std::string value =
          chance.pick<std::string>({"1.10", "1E+400", "NaN", R"("\ud800\u0000")", " [ ] ",
                                    '"' + std::string(900, 'x') + '"'});
      lines.push_back(record_line(stream, id, time, R"(,"v":)" + value));
      records.push_back({time, stream, lines.back(), schemas[stream], lines.size()});
      if (chance.one_in(4)) lines.push_back(state_line(++state_count));
    }
    is_in_order = in_order;
  }

  Strings lines;
  std::vector<Sent> records;
  std::size_t state_count = 0;
  bool is_in_order = false;
};

Strings plain_lines_of(const std::string& file) {
  StringSource source(file);
  Decompressor plain;
  plain.start(source);
  StringSink text;
  std::string piece(4096, ' ');
  while (const std::size_t count = plain.read(piece)) text.write({piece.data(), count});
  REQUIRE(text.text.ends_with('\n'));
  const auto lines = split(text.text, '\n');
  return {lines.begin(), lines.end() - 1};
}

// Holds one file to the format, and notes where in chunk order each of its records stands.
void check_chunk(const std::string& key, const std::string& file, const TestTarget& target,
                 std::map<std::string, ChunkOrder>& chunk_of) {
  const Strings lines = plain_lines_of(file);
  const Json header = Json::parse(lines.at(0));
  REQUIRE(header["type"].text() == "SCHEMA");
  REQUIRE(codec_of(file) == target.options.codec);
  REQUIRE(lines.size() - 1 <= target.options.max_chunk_records.value_or(1000));
  REQUIRE((lines.size() == 2 || joined(lines).size() <= target.options.max_chunk_size));

  const std::string file_name = key.substr(key.rfind('/') + 1);
  const ChunkName name = parse_chunk_name(file_name);
  std::vector<std::int64_t> seconds;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const Json message = Json::parse(lines[i]);
    REQUIRE((message["type"].text() == "RECORD" && message["stream"] == header["stream"]));
    seconds.push_back(
        parse_time(message["time_extracted"].text(), {}).value_or(ParsedTime{}).instant.seconds);
    chunk_of[lines[i]] = {name.range.value_or(SecondRange()), name.sequence, key};
  }
  REQUIRE(name.range == SecondRange{std::ranges::min(seconds), std::ranges::max(seconds)});
  const std::string part = path_part_for(header["stream"].text());
  REQUIRE(key.starts_with("raw/tap/" + part + '/' + part + '-'));
}

// Each record that came out, after the SCHEMA that it followed.
Strings records_with_schemas(const Replayed& replayed) {
  Strings pairs;
  std::map<std::string, std::string> schemas;
  for (const std::string& line : replayed.lines()) {
    const Json message = Json::parse(line);
    if (message["type"].text() == "SCHEMA") schemas[message["stream"].text()] = line;
    if (message["type"].text() == "RECORD")
      pairs.push_back(schemas[message["stream"].text()] + line);
  }
  return pairs;
}

}  // namespace

TEST_CASE("target then tap gives the same records, in order, from a sound lake", "[ingest]") {
  for (int seed = 0; seed < scaled(100); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RandomTap tap(chance);
    TestTarget target;
    target.options.codec = chance.pick({Codec::none, Codec::bzip2, Codec::gzip, Codec::zstd});
    target.options.max_chunk_size = chance.pick<std::uint64_t>({1, 2000, 1'000'000});
    if (chance.one_in(3)) target.options.max_chunk_records = chance.between(1, 10);
    if (chance.one_in(5)) target.options.max_chunk_age = {};
    target.options.workers = chance.between(1, 6);
    target.options.buffer_budget = chance.pick<std::size_t>({0, 3000, 1'000'000});
    target.options.member_size = chance.pick<std::size_t>({700, 100'000});

    const Ingested ingested =
        target.run_on_text(joined(tap.lines), chance.pick<std::size_t>({333, 100'000}));
    REQUIRE(ingested.error == "no error");
    REQUIRE((ingested.states.empty() ? "0" : ingested.states.back()) ==
            std::to_string(tap.state_count));
    std::map<std::string, ChunkOrder> chunk_of;
    for (const auto& [key, file] : target.files()) check_chunk(key, file, target, chunk_of);

    // Where the tap's times never go back, ties keep the order in which it sent them.
    std::ranges::sort(tap.records, {}, [&](const Sent& sent) {
      return std::tuple(sent.time, sent.stream,
                        tap.is_in_order ? ChunkOrder() : chunk_of.at(sent.line), sent.number);
    });
    Strings expected;
    for (const Sent& sent : tap.records) expected.push_back(sent.schema + sent.line);
    REQUIRE(records_with_schemas(target.replay()) == expected);
  }
}

}  // namespace singerlake::testing
