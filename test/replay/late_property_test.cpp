// These tests run a lake for a while, with a consumer that is interrupted at random STATE messages,
// and compare the consumer's table with the one that a single replay of every chunk would leave.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

#include "support/test_lake.hpp"

namespace singerlake::testing {
namespace {

// Acts as a target that commits its rows together with a state.
struct Destination {
  struct Row {
    std::int64_t serial = 0;
    std::int64_t version = 0;

    friend auto operator<=>(const Row&, const Row&) = default;
  };

  void apply(const std::string& line, bool has_key) {
    const Json message = Json::from_checked(line);
    const std::int64_t version = message["version"].as_integer().value_or(0);
    if (message["type"].text() == "ACTIVATE_VERSION") {
      activated.insert(version);
      std::erase_if(rows, [&](const auto& row) { return row.second.version < version; });
    } else if (message["type"].text() == "RECORD") {
      const std::int64_t id = message["record"]["id"].as_integer().value_or(-1);
      const std::int64_t serial = message["serial"].as_integer().value_or(-1);
      if (has_key) rows.erase(id);
      rows.emplace(id, Row{serial, version});
      ++deliveries[serial];
    }
  }

  std::set<std::pair<std::int64_t, Row>> table() const { return {rows.begin(), rows.end()}; }

  std::multimap<std::int64_t, Row> rows;
  std::map<std::int64_t, int> deliveries;  // By the serial number of the record.
  std::set<std::int64_t> activated;
};

class RunningLake {
 public:
  struct File {
    std::string key;
    Strings lines;
    std::vector<std::int64_t> serials;
    std::int64_t first = 0;
    std::int64_t last = 0;
    int version = 0;
  };

  RunningLake(Chance& chance, bool has_key) : chance_(chance), has_key_(has_key) {
    lake.options.output.state_interval = chance.pick({1, 3, 20});
  }

  // A `version` of 0 stands for none.
  File make_file(std::int64_t first, std::int64_t span, int version = 0, bool activates = false) {
    File file{.first = first, .last = first + span, .version = version};
    file.lines.push_back(schema_line("s", "{}", has_key_ ? R"(["id"])" : "[]"));
    std::vector<std::int64_t> seconds{first, first + span};
    if (chance_.one_in(2))
      seconds.insert(seconds.begin() + 1, first + chance_.between(0, static_cast<int>(span)));
    for (const std::int64_t second : seconds) {
      file.serials.push_back(++serial_);
      file.lines.push_back(
          record_line("s", chance_.between(1, 40), at(second),
                      fmt::format(R"(,"serial":{},"version":{})", serial_,
                                  version == 0 ? "null" : std::to_string(version))));
    }
    if (activates) file.lines.push_back(activation_line("s", version));
    file.key = chunk_key("s", first, first + span, serial_);
    return file;
  }

  // Writers that work side by side publish their files a little out of order.
  void store(const File& file, int jitter = 3) {
    lake.add(file.key, file.lines);
    everything.add(file.key, file.lines);
    lake.store.modified_at[file.key] = {(clock_ += 2) - chance_.between(0, jitter)};
    files.push_back(file);
  }

  void remove(const File& file) {
    lake.store.files.erase(file.key);
    std::erase_if(files, [key = file.key](const File& other) { return other.key == key; });
  }

  void copy() {
    for (auto& [key, time] : lake.store.modified_at) time = {clock_ + chance_.between(10, 20)};
    clock_ += 30;
  }

  bool is_delivered(const File& file) const {
    return std::ranges::all_of(
        file.serials, [&](std::int64_t serial) { return destination.deliveries.contains(serial); });
  }

  // Returns the log.
  std::string consume(bool is_interrupted) {
    const Replayed replayed = lake.replay();
    REQUIRE(replayed.error_text() == "no error");
    const Strings lines = replayed.lines();
    std::size_t end = is_interrupted ? chance_.below(lines.size()) : lines.size() - 1;
    while (!lines[end].starts_with(R"({"type":"STATE")")) ++end;
    for (std::size_t i = 0; i < end; ++i) destination.apply(lines[i], has_key_);
    lake.state = State::parse(lines[end]);
    REQUIRE(lines[end].size() < 4096);
    return replayed.log;
  }

  Destination after_one_replay() {
    everything.options.scope.window = lake.options.scope.window;
    Destination expected;
    for (const std::string& line : everything.replay().lines()) expected.apply(line, has_key_);
    return expected;
  }

  TestLake lake;
  TestLake everything;
  std::vector<File> files;  // In the order of their arrival.
  Destination destination;

 private:
  Chance& chance_;
  bool has_key_;
  std::int64_t serial_ = 0;
  std::int64_t clock_ = 1'800'000'000;
};

// Deletes some of the chunks that have been read, but never the last few of them. Returns the
// latest second that any of them reached.
std::int64_t delete_read_chunks(RunningLake& world, Chance& chance) {
  std::vector<RunningLake::File> read = world.files;
  std::erase_if(read, [&](const auto& file) { return !world.is_delivered(file); });
  // If all the newest files went, nothing might show that this is still the same lake.
  if (!read.empty()) read.pop_back();
  if (chance.one_in(2)) std::ranges::sort(read, {}, &RunningLake::File::key);
  read.resize(chance.below(std::max<std::size_t>(read.size(), 8) - 7));
  const bool leaves_holes = chance.one_in(4);
  std::int64_t latest = 0;
  for (const auto& file : read) {
    if (leaves_holes && chance.one_in(2)) continue;
    world.remove(file);
    latest = std::max(latest, file.last);
  }
  return latest;
}

void require_no_cause_for_worry(const std::string& log, bool has_key) {
  CAPTURE(log);
  for (const std::string_view line : split(log, '\n')) {
    const bool is_rewind = has_key && line.ends_with("); replaying the stream again from there");
    REQUIRE((line.empty() || is_rewind));
  }
}

void run_lake_with_late_chunks(Chance& chance, bool has_key) {
  RunningLake world(chance, has_key);
  const std::int64_t step = chance.pick({0, 1, 40, 3600});
  const auto random_span = [&] { return chance.pick({0, 0, 1, 3}) * step; };
  std::int64_t now = 0;
  std::int64_t deleted_until = 0;
  bool is_caught_up = false;
  for (int round = 0; round < 10; ++round) {
    CAPTURE(round);
    if (is_caught_up && chance.one_in(4)) {
      world.copy();
    } else if (round > 0 && (is_caught_up || !has_key) && chance.one_in(2)) {
      deleted_until = std::max(deleted_until, delete_read_chunks(world, chance));
    }
    // No replay can put a late record before a newer one of its key that has been deleted.
    const std::int64_t earliest = has_key ? deleted_until + 1 : 0;
    now = std::max(now, earliest);
    for (int count = chance.pick({0, 1, 3, 30}) + (round == 0 ? 1 : 0); count > 0; --count)
      world.store(world.make_file(now += step, random_span()));
    for (int count = chance.pick({0, 1, 2, 5, 30}); count > 0; --count) {
      const auto first = earliest + static_cast<std::int64_t>(chance.below(now + 1));
      world.store(world.make_file(first, random_span()));
    }
    is_caught_up = chance.one_in(3);
    require_no_cause_for_worry(world.consume(!is_caught_up), has_key);
  }
  require_no_cause_for_worry(world.consume(false), has_key);

  const Destination expected = world.after_one_replay();
  REQUIRE(world.destination.table() == expected.table());
  if (!has_key) REQUIRE(world.destination.deliveries == expected.deliveries);
  const Replayed idle = world.lake.replay();
  REQUIRE(idle.lines("RECORD").empty());
  REQUIRE(idle.last_state() == world.lake.state);
}

// Each version is a few chunks, the last of which ends in ACTIVATE_VERSION.
std::vector<RunningLake::File> full_syncs(RunningLake& world, Chance& chance) {
  std::vector<RunningLake::File> files;
  std::int64_t now = 0;
  for (int version = 1; version <= 6; ++version) {
    for (int left = chance.between(1, 4); left > 0; --left)
      files.push_back(world.make_file(now += 100, chance.between(0, 50), version, left == 1));
  }
  return files;
}

void choose_limit(RunningLake& world, Chance& chance) {
  world.lake.options.output.limit.reset();
  if (chance.one_in(2)) world.lake.options.output.limit = chance.between(1, 12);
}

}  // namespace

TEST_CASE("late rows with no key arrive exactly once, as chunks are deleted and copied",
          "[replay]") {
  for (int seed = 0; seed < scaled(40); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    run_lake_with_late_chunks(chance, false);
  }
}

TEST_CASE("a table with a key ends right, as chunks come late, are deleted and copied",
          "[replay]") {
  for (int seed = 0; seed < scaled(20); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    run_lake_with_late_chunks(chance, true);
  }
}

TEST_CASE("table versions end right, whatever order their chunks arrive in", "[replay]") {
  for (int seed = 0; seed < scaled(80); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    const bool has_key = chance.one_in(2);
    RunningLake world(chance, has_key);
    std::vector<RunningLake::File> files = full_syncs(world, chance);
    for (int swaps = chance.between(0, 5); swaps > 0; --swaps)
      std::swap(files[chance.below(files.size())], files[chance.below(files.size())]);
    for (const auto& file : files) {
      world.store(file);
      choose_limit(world, chance);
      if (chance.one_in(2)) world.consume(chance.one_in(2));
    }
    world.consume(true);
    world.lake.options.output.limit.reset();
    world.consume(false);

    const Destination expected = world.after_one_replay();
    REQUIRE(world.destination.table() == expected.table());
    if (!has_key) REQUIRE(world.destination.deliveries == expected.deliveries);
    REQUIRE(world.lake.replay().outline() == "S");
  }
}

TEST_CASE("no version is activated that expiry or start_date has cut", "[replay]") {
  int cut_versions = 0;
  for (int seed = 0; seed < scaled(80); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RunningLake world(chance, chance.one_in(2));
    const std::vector<RunningLake::File> files = full_syncs(world, chance);
    // A consumer can notice a loss only once it has a bookmark.
    const std::size_t first_read = chance.pick({0, 0, 1, 2});
    if (first_read > 0) world.lake.options.scope.window.start = at(files[first_read].first);
    int last_harmed = first_read > 0 ? files[first_read].version : 0;
    for (std::size_t index = 0; index < files.size(); ++index) {
      world.store(files[index], 0);
      if (index > first_read && chance.one_in(4)) {
        while (world.files.size() > 1) world.remove(world.files.front());
        last_harmed = files[index].version;
      }
      choose_limit(world, chance);
      if (index == first_read || chance.one_in(3)) world.consume(index > first_read);
    }
    world.lake.options.output.limit.reset();
    world.consume(false);

    for (const auto& file : files) {
      CAPTURE(file.key, file.version);
      cut_versions += world.is_delivered(file) ? 0 : 1;
      if (!world.is_delivered(file))
        REQUIRE_FALSE(world.destination.activated.contains(file.version));
    }
    if (last_harmed < files.back().version)
      REQUIRE(world.destination.activated.contains(files.back().version));
  }
  CHECK(cut_versions > scaled(50));
}

}  // namespace singerlake::testing
