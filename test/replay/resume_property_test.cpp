#include <algorithm>
#include <iterator>
#include <set>

#include "support/random_lake.hpp"

namespace singerlake::testing {
namespace {

using Records = std::vector<RandomLake::Record>;

Records of_stream(const Records& records, const std::string& stream) {
  Records chosen;
  std::ranges::copy_if(records, std::back_inserter(chosen),
                       [&](const auto& record) { return record.stream == stream; });
  return chosen;
}

Strings lines_of_stream(Strings lines, const std::string& stream) {
  const std::string member = R"("stream":")" + stream + '"';
  std::erase_if(lines, [&](const auto& line) { return line.find(member) == std::string::npos; });
  return lines;
}

// Checks one stream of a run, given all that earlier runs sent of it.
// Returns whether a record was late.
bool check_continuation(const Records& all, const Strings& sent_now, std::set<std::string>& sent,
                        std::optional<RandomLake::Record>& last_sent) {
  // The run is a tail of the right order, and leaves nothing unsent.
  const Strings expected = lines_of(all);
  REQUIRE(sent_now.size() <= expected.size());
  const std::size_t start = expected.size() - sent_now.size();
  REQUIRE(std::equal(sent_now.begin(), sent_now.end(), expected.begin() + start));
  const std::size_t first_new =
      std::ranges::find_if(expected, [&](const auto& line) { return !sent.contains(line); }) -
      expected.begin();
  REQUIRE(start <= first_new);

  // Only a late chunk repeats records, and from no further back than the promise allows.
  const bool is_late = first_new < all.size() && last_sent &&
                       all[first_new].key_of_order() < last_sent->key_of_order();
  if (is_late) {
    const std::int64_t late_start = all[first_new].ordering_time.seconds;
    const std::int64_t distance = last_sent->ordering_time.seconds - late_start;
    REQUIRE(late_start - all[start].ordering_time.seconds <=
            std::max<std::int64_t>(3600, distance));
  } else {
    REQUIRE(start == first_new);
  }
  sent.insert(sent_now.begin(), sent_now.end());
  if (!sent_now.empty()) last_sent = all.back();
  return is_late;
}

void expire_oldest(RandomLake& lake, Chance& chance) {
  const Records all = lake.model();
  const std::int64_t cutoff = all[chance.below(all.size())].chunk.range.first;
  const bool by_end = chance.one_in(2);
  std::set<std::string> expired;
  for (const auto& record : all) {
    if ((by_end ? record.chunk.range.last : record.chunk.range.first) < cutoff) {
      expired.insert(record.key);
    }
  }
  for (const std::string& key : expired) lake.remove_chunk(key);
}

// The first attempt is lost after one of its STATE messages, and a second finishes.
Strings sync_with_interruption(RandomLake& lake, Chance& chance) {
  const Strings attempt = lake.replay().lines();
  std::size_t end = chance.below(attempt.size());
  while (!attempt[end].starts_with(R"({"type":"STATE")")) ++end;
  lake.state = State::parse(attempt[end]);
  Strings sent_now(attempt.begin(), attempt.begin() + end);
  std::erase_if(sent_now,
                [](const auto& line) { return !line.starts_with(R"({"type":"RECORD")"); });
  for (std::string& line : lake.sync().lines("RECORD")) sent_now.push_back(std::move(line));
  return sent_now;
}

}  // namespace

TEST_CASE("a run from any STATE gives exactly the records after it", "[replay]") {
  for (int seed = 0; seed < scaled(40); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RandomLake lake(chance, chance.pick({0, 1, 5000}));
    for (int chunks = chance.between(1, 12); chunks > 0; --chunks) lake.add_random_chunk();
    if (chance.one_in(3)) lake.options.scope.window.start = lake.random_time();
    if (chance.one_in(3)) lake.options.scope.window.end = lake.random_time();
    lake.options.scope.trust_file_names = !chance.one_in(5);
    lake.options.scope.late_chunks = LateChunks::fail;
    lake.options.output.state_interval = chance.between(5, 30);

    Strings remaining = lines_of(lake.model());
    for (const std::string& line : lake.replay().lines()) {
      if (line.starts_with(R"({"type":"RECORD")")) remaining.erase(remaining.begin());
      if (!line.starts_with(R"({"type":"STATE")")) continue;
      lake.state = State::parse(line);
      lake.choose_random_resources();
      const Replayed resumed = lake.replay();
      REQUIRE(resumed.error_text() == "no error");
      REQUIRE(resumed.lines("RECORD") == remaining);
    }
    REQUIRE(remaining.empty());
  }
}

TEST_CASE("no record is lost as chunks come late, are copied and expire", "[replay]") {
  int late_runs = 0;
  int timely_runs = 0;
  for (int seed = 0; seed < scaled(80); ++seed) {
    Chance chance(seed);
    RandomLake lake(chance, chance.pick({0, 1, 100, 20'000}));
    lake.names_may_lie = false;
    lake.options.output.state_interval = chance.between(5, 50);
    std::set<std::string> sent;
    std::map<std::string, std::optional<RandomLake::Record>> last_sent;

    for (int round = 0; round < 8; ++round) {
      CAPTURE(seed, round);
      if (round > 0 && chance.one_in(4)) {
        expire_oldest(lake, chance);
      } else {
        const int earliest = chance.one_in(2) ? round * 25 : chance.between(0, round * 25);
        for (int count = chance.between(1, 4); count > 0; --count) lake.add_random_chunk(earliest);
      }
      if (chance.one_in(3)) {
        lake.store.root_path += "/copy";
        lake.store.modified.seconds += chance.pick({-1'000'000, 1'000'000});
      }
      lake.choose_random_resources();

      const Strings sent_now = sync_with_interruption(lake, chance);
      const Records all = lake.model();
      for (const std::string stream : {"a", "a-1", "b"}) {
        CAPTURE(stream);
        const bool was_late = check_continuation(
            of_stream(all, stream), lines_of_stream(sent_now, stream), sent, last_sent[stream]);
        ++(was_late ? late_runs : timely_runs);
      }
    }
  }
  CHECK(late_runs > scaled(100));
  CHECK(timely_runs > scaled(100));
}

}  // namespace singerlake::testing
