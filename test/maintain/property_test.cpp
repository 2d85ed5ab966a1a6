// Writers, the three commands and consumers take turns on one lake. The writers also write a twin,
// which is never maintained. The model of the lake is the twin's replay, less the removed records.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "support/maintained_lake.hpp"

namespace singerlake::testing {
namespace {

struct Record {
  std::int64_t id = 0;
  std::int64_t owner = 0;
  Instant time;
  bool is_marker = false;
};

using Serials = std::vector<std::int64_t>;

// Each record has a serial number, which is its index in the list of all that were written.
Serials serials_in(const Strings& lines) {
  Serials serials;
  for (const std::string& line : lines) {
    const std::size_t at = line.find(R"("serial":)");
    if (at != std::string::npos && line.starts_with(R"({"type":"RECORD")"))
      serials.push_back(std::stoll(line.substr(at + 9)));
  }
  return serials;
}

struct Reader {
  ReplayOptions options;
  State state;
};

class World {
 public:
  explicit World(std::uint64_t seed)
      : chance_(seed),
        has_key_(chance_.one_in(2)),
        has_versions_(chance_.one_in(3)),
        step_(chance_.pick({0, 1, 1, 3600, 30'000})) {}

  void run() {
    write(now_, now_);
    for (int round = 0; round < 8; ++round) {
      CAPTURE(round);
      for (int count = chance_.between(0, 5); count > 0; --count) write_some_chunk();
      REQUIRE(serials_in(lake_.records()) == remaining(serials_in(twin_.records())));
      if (!chance_.one_in(3)) consume(chance_.one_in(2));
      add_reader();
      maintain();
      REQUIRE(lake_.findings().find("history") == std::string::npos);
    }
    consume(false);
    check_destination();
  }

 private:
  void write_some_chunk() {
    const std::int64_t span = chance_.pick({0, 0, 1, 3}) * step_;
    const auto [first, last] = ranges_[chance_.below(ranges_.size())];
    if (chance_.one_in(4)) return write(first, last);  // It may take a removed chunk's name.
    if (chance_.one_in(6)) return write(first, first + span);
    now_ += step_;
    write(now_, now_ + span);
  }

  void write(std::int64_t first, std::int64_t last) {
    if (chance_.one_in(12)) ++schema_number_;
    Strings lines{schema_line(
        "s", fmt::format(R"({{"id":{{}},"owner":{{}},"serial":{{}},"c{}":{{}}}})", schema_number_),
        has_key_ ? R"(["id"])" : "[]")};
    const std::string version = has_versions_ ? fmt::format(R"(,"version":{})", version_) : "";
    std::vector seconds{last, first, first + ((last - first) / 2), last};
    seconds.resize(chance_.between(first == last ? 1 : 2, 4));
    if (chance_.one_in(2)) std::ranges::sort(seconds);
    for (const std::int64_t second : seconds) {
      const Record record{chance_.between(1, 12), chance_.between(1, 15),
                          at(second, chance_.pick({0, 0, 500'000'000})), chance_.one_in(10)};
      lines.push_back(fmt::format(
          R"({{"type":"RECORD","stream":"s","record":{{"id":{},"owner":{},"serial":{}{}}}{},)"
          R"("time_extracted":"{}"}})",
          record.id, record.owner, written_.size(),
          record.is_marker ? R"(,"_sdc_deleted_at":"2024-01-01T00:00:00Z")" : "", version,
          to_string(record.time)));
      written_.push_back(record);
    }
    if (has_versions_ && chance_.one_in(3)) lines.push_back(activation_line("s", version_++));
    if (chance_.one_in(5)) twin_.options.codec = lake_.options.codec = random_codec();
    REQUIRE(lake_.run(lines).error == "no error");
    REQUIRE(twin_.run(lines).error == "no error");
    has_late_chunk_ |= !ranges_.empty() && first <= latest_;
    latest_ = std::max(latest_, last);
    ranges_.emplace_back(first, last);
  }

  Codec random_codec() { return chance_.pick({Codec::none, Codec::gzip, Codec::zstd}); }

  Replayed replay(const Reader& reader) const {
    TestLake consumer;
    consumer.options = reader.options;
    consumer.state = reader.state;
    Replayed replayed = lake_.replay_for(consumer);
    REQUIRE(replayed.error_text() == "no error");
    return replayed;
  }

  // Reads up to a random STATE, and returns the lines before it.
  Strings advance(Reader& reader, bool is_interrupted) {
    reader.options.output.state_interval = chance_.pick({1, 3});
    Strings lines = replay(reader).lines();
    if (lines.empty()) return lines;
    std::size_t end = is_interrupted ? chance_.below(lines.size()) : lines.size() - 1;
    while (!lines.at(end).starts_with(R"({"type":"STATE")")) ++end;
    reader.state = State::parse(lines[end]);
    lines.resize(end);
    return lines;
  }

  // This consumer lives as long as the lake.
  void consume(bool is_interrupted) {
    for (const std::int64_t serial : serials_in(advance(consumer_, is_interrupted))) {
      CAPTURE(serial);
      REQUIRE_FALSE(removed_.contains(serial));
      const bool is_new = deliveries_.insert(serial).second;
      REQUIRE((is_new || (has_late_chunk_ && (has_key_ || has_versions_))));
      table_[written_[serial].id] = serial;
    }
    has_late_chunk_ &= is_interrupted;
    readers_.push_back(consumer_);
  }

  void check_destination() {
    std::map<std::int64_t, std::int64_t> expected;
    for (const std::int64_t serial : serials_in(twin_.records())) {
      CAPTURE(serial);
      REQUIRE((deliveries_.contains(serial) || removed_.contains(serial)));
      expected[written_[serial].id] = serial;
    }
    for (const auto& [id, serial] : expected) {
      if (has_key_ && !removed_.contains(serial)) REQUIRE(table_.at(id) == serial);
    }
    REQUIRE(replay(consumer_).lines("RECORD").empty());
  }

  void add_reader() {
    Reader reader{TestLake().options};
    Scope& scope = reader.options.scope;
    if (!has_versions_ && chance_.one_in(3)) scope.shard = Shard{chance_.below(2), 2};
    if (chance_.one_in(4)) scope.window.start = random_time();
    if (chance_.one_in(4)) scope.window.end = random_time();
    scope.latest_only = !scope.window.end && chance_.one_in(5);
    scope.trust_file_names = !chance_.one_in(5);
    reader.options.transform.add_record_metadata = chance_.one_in(4);
    if (!chance_.one_in(4)) advance(reader, true);
    readers_.push_back(std::move(reader));
  }

  Instant random_time() { return written_[chance_.below(written_.size())].time; }

  void maintain() {
    std::vector<std::pair<Reader, Replayed>> before;
    for (int count = 0; count < 3; ++count) {
      const Reader& reader = readers_[chance_.below(readers_.size())];
      before.emplace_back(reader, replay(reader));
    }
    const int command = chance_.between(0, 4);
    CAPTURE(command, has_key_, has_versions_);
    if (command <= 1) compact();
    if (command == 2) erase();
    if (command >= 3) expire(command == 3);
    REQUIRE(serials_in(lake_.records()) == remaining(serials_in(twin_.records())));
    for (const auto& [reader, earlier] : before) {
      const Replayed now = replay(reader);
      CAPTURE(earlier.log, now.log);
      if (command <= 1) REQUIRE(now.output == earlier.output);
      if (command <= 2) REQUIRE(now.log.empty() == earlier.log.empty());
      REQUIRE(serials_in(now.lines()) == remaining(serials_in(earlier.lines())));
    }
  }

  void apply(const Maintenance& command) {
    const Maintained result = lake_.maintain(command);
    REQUIRE(result.error == "no error");
    REQUIRE(result.report.skipped.empty());
    REQUIRE(result.log.empty());
  }

  void compact() {
    CompactOptions options{.span = chance_.pick({Span::day, Span::month}),
                           .max_chunk_size = chance_.pick<std::uint64_t>({1500, 1'000'000})};
    if (chance_.one_in(3)) options.window.end = random_time();
    if (chance_.one_in(2)) options.codec = random_codec();
    apply(compacting(options));
  }

  void erase() {
    const int owner = chance_.between(1, 15);
    const Serials all = serials_in(lake_.records());
    std::set<std::int64_t> ids;
    for (const std::int64_t serial : all) {
      if (has_key_ && written_[serial].owner == owner) ids.insert(written_[serial].id);
    }
    for (const std::int64_t serial : all) {
      if (written_[serial].owner == owner || ids.contains(written_[serial].id))
        removed_.insert(serial);
    }
    apply(erasing(fmt::format(R"({{"s":{{"owner":{}}}}})", owner)));
  }

  Serials rows_as_of(std::optional<Instant> time, bool drops_deleted = true) const {
    Reader reader{TestLake().options};
    reader.options.scope.window.end = time;
    reader.options.scope.latest_only = true;
    reader.options.scope.drop_deleted = drops_deleted;
    return serials_in(replay(reader).lines());
  }

  void expire(bool keeps_table) {
    const Instant cutoff = random_time();
    const Instant later = std::max(cutoff, random_time());
    const auto tables = [&] {
      return std::tuple(rows_as_of(cutoff), rows_as_of(later), rows_as_of(std::nullopt));
    };
    const auto tables_before = tables();
    const bool has_table = keeps_table && (has_key_ || has_versions_);
    std::set<std::int64_t> kept;
    const Serials& rows = std::get<0>(tables_before);
    for (const std::int64_t serial : rows_as_of(cutoff, false)) {
      if (has_table && (written_[serial].is_marker || std::ranges::count(rows, serial) > 0))
        kept.insert(serial);
    }
    for (const std::int64_t serial : serials_in(lake_.records())) {
      if (written_[serial].time < cutoff && !kept.contains(serial)) removed_.insert(serial);
    }
    apply(expiring({cutoff, keeps_table}));
    if (has_table) REQUIRE(tables() == tables_before);
  }

  Serials remaining(Serials serials) const {
    std::erase_if(serials, [&](std::int64_t serial) { return removed_.contains(serial); });
    return serials;
  }

  Chance chance_;
  const bool has_key_;
  const bool has_versions_;
  const std::int64_t step_;
  std::int64_t now_ = 0;
  std::int64_t latest_ = 0;
  int version_ = 1;
  int schema_number_ = 0;
  MaintainedLake lake_;
  MaintainedLake twin_;
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges_;
  std::vector<Record> written_;
  std::set<std::int64_t> removed_;
  std::vector<Reader> readers_;  // Each stays at its STATE for ever.

  Reader consumer_{TestLake().options};
  bool has_late_chunk_ = false;  // Since the consumer last caught up.
  std::set<std::int64_t> deliveries_;
  std::map<std::int64_t, std::int64_t> table_;  // The last serial number of each id.
};

}  // namespace

TEST_CASE("a consumer at any STATE gets what it would have got, less what was removed",
          "[maintain]") {
  for (int seed = 0; seed < scaled(20); ++seed) {
    CAPTURE(seed);
    World(seed).run();
  }
}

}  // namespace singerlake::testing
