#include <utility>

#include "singerlake/base/size.hpp"

#include "support/random_lake.hpp"
#include "support/reference_codecs.hpp"

namespace singerlake::testing {

TEST_CASE("any lake replays as a plain sort, and pruned chunks are never opened", "[replay]") {
  int spilled = 0;
  int pruned = 0;
  for (int seed = 0; seed < scaled(300); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RandomLake lake(chance);
    for (int chunks = chance.between(1, 25); chunks > 0; --chunks) lake.add_random_chunk();
    if (chance.one_in(3)) lake.options.scope.streams.patterns = {lake.model().front().stream};
    if (chance.one_in(2)) lake.options.scope.window.start = lake.random_time();
    if (chance.one_in(2)) lake.options.scope.window.end = lake.random_time();
    lake.options.scope.trust_file_names = !chance.one_in(5);

    lake.choose_random_resources();
    const Replayed replayed = lake.replay();
    REQUIRE(replayed.error_text() == "no error");
    REQUIRE(replayed.lines("RECORD") == lines_of(lake.model()));
    for (const std::string& key : lake.store.opened) REQUIRE(lake.may_open(key));
    spilled += replayed.summary.peak_spill_size > 0 ? 1 : 0;
    pruned += lake.store.opened.size() < lake.store.files.size() ? 1 : 0;

    lake.choose_random_resources();
    REQUIRE((lake.replay().output == replayed.output));
  }
  CHECK(spilled > scaled(50));
  CHECK(pruned > scaled(50));
}

TEST_CASE("saved output with long lines and untimed, interleaved streams replays as a plain sort",
          "[replay]") {
  for (int seed = 0; seed < scaled(300); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    RandomLake lake(chance);
    for (int files = chance.between(1, 3); files > 0; --files) lake.add_random_saved_output();
    lake.choose_random_resources();
    const Replayed replayed = lake.replay();
    REQUIRE(replayed.error_text() == "no error");
    REQUIRE((replayed.lines("RECORD") == lines_of(lake.model())));
  }
}

TEST_CASE("workers merge chunks that take turns, and no byte or bookmark changes", "[replay]") {
  std::size_t parallel_merges = 0;
  for (int seed = 0; seed < scaled(60); ++seed) {
    CAPTURE(seed);
    Chance chance(seed);
    TestLake lake;
    for (int chunk = 0, id = 0; chunk < 6; ++chunk) {
      const std::string stream(1, static_cast<char>('a' + chance.below(1 + (seed % 4))));
      const int first = chance.between(0, 20);
      Strings lines{schema_line(stream, chance.one_in(5) ? R"({"new":{}})" : "{}")};
      for (int i = 0; i < 120; ++i) {
        lines.push_back(record_line(stream, id++, at(first + chance.between(0, 60))));
        if (chance.one_in(100)) lines.push_back(activation_line(stream, 1));
      }
      lake.add(chunk_key(stream, first, first + 60, chunk), lines);
    }
    lake.options.output.state_interval = chance.between(1, 100);
    lake.options.output.limit = chance.between(1, 500);
    lake.options.transform.schema_mode = chance.pick({SchemaMode::merged, SchemaMode::as_written});
    lake.options.scope.latest_only = chance.one_in(4);
    if (chance.one_in(4)) {
      lake.options.scope.shard = Shard{0, 2};
      lake.options.output.activation = ActivationMode::always;
    }
    for (int run = 0; run < 2; ++run) {
      lake.options.resources.memory = {.run_size = 2048, .resident_runs = mebibyte};
      lake.options.resources.memory.turns_before_parallel = 1'000'000;
      const Replayed plain = lake.replay();
      REQUIRE(plain.summary.parallel_merges == 0);

      lake.options.resources.memory.workers = chance.between(1, 4);
      lake.options.resources.memory.resident_runs =
          chance.pick<std::size_t>({8192, 40'000, 90'000, mebibyte});
      lake.options.resources.memory.merged_blocks = chance.pick<std::size_t>({0, 2048, 8192});
      lake.options.resources.memory.spill_windows = chance.pick<std::size_t>({0, 50'000, mebibyte});
      lake.options.resources.memory.turns_before_parallel = chance.below(2);
      const Replayed merged = lake.sync();
      REQUIRE(merged.error_text() == "no error");
      REQUIRE((merged.output == plain.output));
      REQUIRE(merged.summary.records_by_stream == plain.summary.records_by_stream);
      parallel_merges += merged.summary.parallel_merges;
      lake.options.output.limit.reset();
    }
  }
  CHECK(std::cmp_greater(parallel_merges, scaled(200)));
}

TEST_CASE("streams that take turns are merged by workers too, even once spilled", "[replay]") {
  TestLake lake;
  std::array<std::vector<std::int64_t>, 2> seconds;
  for (std::int64_t second = 0; second < 400; ++second) seconds.at(second % 2).push_back(second);
  lake.add_chunk("a", seconds[0]);
  lake.add_chunk("b", seconds[1]);
  lake.options.resources.memory = {.run_size = 2048, .resident_runs = mebibyte};
  const Replayed in_memory = lake.replay();
  CHECK(in_memory.summary.parallel_merges > 0);

  lake.options.resources.memory = {
      .run_size = 2048, .resident_runs = 4096, .merged_blocks = 4096, .spill_windows = mebibyte};
  const Replayed spilled = lake.replay();
  CHECK(spilled.summary.peak_spill_size > spilled.summary.bytes);
  CHECK(spilled.summary.parallel_merges > in_memory.summary.parallel_merges / 2);
  CHECK((spilled.output == in_memory.output));
}

TEST_CASE("ties go by stream, then range, then sequence as a number", "[replay]") {
  TestLake lake;
  const auto add = [&](const char* stream, int id, int first, int last, std::uint64_t sequence) {
    lake.add(chunk_key(stream, first, last, sequence),
             {schema_line(stream), record_line(stream, id, at(5))});
  };
  add("b", 6, 0, 5, 0);
  add("a", 5, 5, 6, 0);
  add("a", 4, 5, 5, 10);
  add("a", 3, 5, 5, 2);
  add("a", 2, 5, 5, 0);
  add("a", 1, 4, 9, 0);
  CHECK(lake.replay().outline() == "S 1 2 3 4 5 S 6");
}

TEST_CASE("chunks under one timestamp need no more disk than a few of them", "[replay]") {
  TestLake lake;
  Strings expected;
  for (int chunk = 0; chunk < 100; ++chunk) {
    Strings lines{schema_line("s")};
    for (int i = 0; i < 100; ++i) lines.push_back(record_line("s", (chunk * 100) + i, at(0, 5)));
    lake.add(chunk_key("s", 0, 0, chunk), lines);
    expected.insert(expected.end(), lines.begin() + 1, lines.end());
  }
  lake.options.resources.memory = {.workers = 2, .run_size = 4096, .resident_runs = 4096};
  const Replayed replayed = lake.replay();
  CHECK((replayed.lines("RECORD") == expected));
  CHECK(replayed.summary.peak_spill_size < replayed.summary.bytes / 10);
}

TEST_CASE("a name that lies is warned of, and can be distrusted", "[replay]") {
  TestLake lake;
  lake.add(chunk_key("s", 10, 10), {schema_line("s"), record_line("s", 1, at(1))});
  lake.add_chunk("s", {5});
  const Replayed trusting = lake.replay();
  CHECK(trusting.outline() == "S 5 1");
  CHECK_HOLDS(trusting.log, "trust_file_names: false");

  lake.options.scope.trust_file_names = false;
  CHECK(lake.replay().outline() == "S 1 5");
  CHECK(lake.replay().log.empty());
}

TEST_CASE("workers and their scratch memory fit the limit", "[replay]") {
  CHECK(plan_memory(512 * mebibyte, 8).workers == 8);
  CHECK(plan_memory(1, 64).workers == 3);
  CHECK(plan_memory(64 * gibibyte, 500).workers < 64);
  const MemoryPlan plan = plan_memory(128 * mebibyte, 64);
  CHECK(plan.resident_runs + plan.idle_blocks + plan.spill_windows +
            (plan.workers * 13 * mebibyte) <
        (128 + 48) * mebibyte);
}

TEST_CASE("idle workers help with one large bzip2 chunk", "[replay]") {
  TestLake lake;
  lake.options.resources.memory.workers = 4;
  Strings lines{schema_line("s")};
  for (int id = 0; id < 15'000; ++id) lines.push_back(record_line("s", id, at(1)));
  lake.store.files[chunk_key("s", 1, 1)] = compress(Codec::bzip2, joined(lines));
  CHECK((lake.replay().lines("RECORD") == Strings(lines.begin() + 1, lines.end())));
}

}  // namespace singerlake::testing
