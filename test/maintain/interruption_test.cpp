// What happens if a run stops at any step, or if another process acts at any step.
#include <algorithm>
#include <mutex>

#include <fmt/format.h>

#include "support/maintained_lake.hpp"

namespace singerlake::testing {
namespace {

Strings chunk_with(std::initializer_list<std::pair<int, int>> seconds_and_ids, int serial) {
  Strings lines{schema_line("s", R"({"id":{}})")};
  for (const auto& [second, id] : seconds_and_ids)
    lines.push_back(record_line("s", id, at(second), fmt::format(R"(,"serial":{})", serial)));
  return lines;
}

// A lake of two days, one of which has been compacted before, and a consumer in its middle.
struct Scene {
  Scene() {
    lake.run(chunk_with({{0, 1}, {1, 2}}, 1));
    lake.run(chunk_with({{1, 3}}, 2));
    REQUIRE(lake.maintain(compacting()).error == "no error");
    lake.run(chunk_with({{1, 1}}, 3));
    state = lake.replay_for(TestLake()).last_state();
    lake.run(chunk_with({{90'000, 2}}, 4));
    lake.run(chunk_with({{90'001, 1}, {90'002, 4}}, 5));
    before = view_of(lake);
    const MaintainedLake unharmed = copy();
    REQUIRE(unharmed.maintain(command).error == "no error");
    after = view_of(unharmed);
    chunks_after = unharmed.chunk_keys().size();
    steps = unharmed.disk->steps;
  }

  using View = std::pair<Strings, Strings>;
  View view_of(const MaintainedLake& other) const {
    return {other.records(), other.records(state)};
  }
  MaintainedLake copy() const { return lake.on(lake.disk->after_kill()); }

  MaintainedLake killed_at(std::size_t step) const {
    const MaintainedLake victim = copy();
    victim.disk->first_failing_step = step;
    victim.maintain(command);
    return lake.on(victim.disk->after_kill());
  }

  void require_old_or_new(const MaintainedLake& other) const {
    const View view = view_of(other);
    REQUIRE((view == before || view == after));
  }

  void require_that_a_run_completes(const MaintainedLake& other) const {
    REQUIRE(other.maintain(command).error == "no error");
    REQUIRE(view_of(other) == after);
    REQUIRE(other.chunk_keys().size() == chunks_after);
    REQUIRE(other.findings().empty());
  }

  Maintenance command =
      GENERATE(compacting(), expiring({at(90'002)}), erasing(R"({"s":{"id":1}})"));
  MaintainedLake lake;
  State state;
  View before;
  View after;
  std::size_t chunks_after = 0;
  std::size_t steps = 0;
};

// Calls `action` once, before the given step.
void at_step(FakeDisk& disk, std::size_t step, std::function<void()> action) {
  disk.before_step = [&disk, step, action = std::move(action)] {
    if (disk.steps == step) action();
  };
}

}  // namespace

TEST_CASE("after a failure, a kill or a power cut at any step, each record is there once",
          "[maintain]") {
  const Scene scene;
  Chance chance(1);
  for (std::size_t step = 0; step < scene.steps; ++step) {
    CAPTURE(step);
    const MaintainedLake failed = scene.copy();
    failed.disk->first_failing_step = failed.disk->last_failing_step = step;
    const bool claims_success = failed.maintain(scene.command).error == "no error";
    if (claims_success) REQUIRE(scene.view_of(failed) == scene.after);

    const MaintainedLake killed = scene.killed_at(step);
    for (const auto& lake : {failed, killed.on(killed.disk->after_power_cut(chance)), killed}) {
      scene.require_old_or_new(lake);
      scene.require_that_a_run_completes(lake);
    }
  }
}

TEST_CASE("a run that finishes a killed one may be cut off too", "[maintain]") {
  const Scene scene;
  Chance chance(2);
  for (int trial = 0; trial < 60; ++trial) {
    CAPTURE(trial);
    const MaintainedLake killed = scene.killed_at(chance.below(scene.steps));
    killed.disk->first_failing_step = chance.below(40);
    killed.maintain(scene.command);
    const MaintainedLake cut = killed.on(killed.disk->after_power_cut(chance));
    scene.require_old_or_new(cut);
    scene.require_that_a_run_completes(cut);
  }
}

TEST_CASE("a second run at any step harms neither the first nor the lake", "[maintain]") {
  const Scene scene;
  Chance chance(3);
  for (std::size_t step = 0; step < scene.steps; ++step) {
    CAPTURE(step);
    const MaintainedLake lake = scene.copy();
    FakeDisk& disk = *lake.disk;
    at_step(disk, step, [&] {
      if (chance.one_in(2)) disk.first_failing_step = step + chance.below(scene.steps);
      lake.maintain(scene.command);
      disk.first_failing_step = FakeDisk::never;
    });
    const std::string error = lake.maintain(scene.command).error;
    if (error != "no error") CHECK_HOLDS(error, "Nothing is lost");
    scene.require_old_or_new(lake);
    scene.require_that_a_run_completes(lake);
  }
}

TEST_CASE("a chunk that is written at any step is neither lost nor hidden", "[maintain]") {
  const Scene scene;
  // It has the range and the size of an old chunk, and takes that name once it is free.
  const Strings chunk = chunk_with({{90'001, 7}, {90'002, 8}}, 6);
  Chance chance(4);
  for (std::size_t step = 0; step < scene.steps; ++step) {
    CAPTURE(step);
    const bool is_killed = chance.one_in(2);
    const MaintainedLake lake = is_killed ? scene.killed_at(step) : scene.copy();
    if (is_killed) {
      lake.run(chunk);
    } else {
      at_step(*lake.disk, step, [&] { lake.run(chunk); });
    }
    REQUIRE(lake.maintain(scene.command).error == "no error");
    Strings records = lake.records();
    REQUIRE(records.back() == chunk[2]);
    REQUIRE(std::erase(records, chunk[1]) + std::erase(records, chunk[2]) == 2);
    REQUIRE(records == scene.after.first);
  }
}

TEST_CASE("a replay during which a rewrite happens sees each record once, or fails", "[maintain]") {
  const Scene scene;
  Chance chance(5);
  int failures = 0;
  for (int trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    const MaintainedLake lake =
        chance.one_in(2) ? scene.copy() : scene.killed_at(chance.below(scene.steps));
    if (chance.one_in(2)) lake.disk->first_failing_step = chance.below(scene.steps);
    DiskStore store(*lake.disk);
    std::mutex mutex;
    store.before_read = [&, reads_left = chance.between(0, 50)]() mutable {
      const std::scoped_lock lock(mutex);
      if (reads_left-- == 0) lake.maintain(scene.command);
    };
    const Replayed replayed = TestLake().replay_from(store);
    Strings records = replayed.lines("RECORD");
    if (replayed.error) {
      REQUIRE(replayed.error->kind() == ErrorKind::io);
      ++failures;
      if (!records.empty()) continue;
      records = lake.records();
    }
    REQUIRE((records == scene.before.first || records == scene.after.first));
  }
  CHECK(failures > 0);
}

}  // namespace singerlake::testing
