#include <algorithm>

#include "support/test_target.hpp"

namespace singerlake::testing {
namespace {

constexpr std::size_t record_count = 9;

// STATE n follows record n. All share a second, so names collide too.
Strings messages_of_two_streams() {
  Strings lines{schema_line("a"), schema_line("b")};
  for (std::size_t id = 1; id <= record_count; ++id) {
    lines.push_back(record_line(id % 3 == 0 ? "b" : "a", static_cast<std::int64_t>(id), at(0)));
    lines.push_back(state_line(id));
  }
  return lines;
}

TestTarget target_on_disk_of_kind(int kind) {
  TestTarget target;
  target.options.codec = Codec::gzip;
  target.options.max_chunk_records = 2;
  target.disk->has_links = kind == 0;
  target.disk->has_rename_if_absent = kind <= 1;
  return target;
}

void check_holds_all_before(std::size_t state, const Files& files) {
  const Replayed replayed = TestTarget::replay(files);
  if (replayed.error) REQUIRE(replayed.error_text().find("holds no chunk") != std::string::npos);
  REQUIRE(replayed.log.empty());
  for (std::size_t id = 1; id <= state; ++id) {
    REQUIRE(replayed.output.find(R"({"id":)" + std::to_string(id) + '}') != std::string::npos);
  }
}

}  // namespace

TEST_CASE("whichever step fails, all before the last echoed STATE survives a power cut",
          "[ingest]") {
  for (int kind = 0; kind < 3; ++kind) {
    const TestTarget unharmed = target_on_disk_of_kind(kind);
    REQUIRE(unharmed.run(messages_of_two_streams()).states.size() > 2);
    CHECK(unharmed.disk->survivors("/lake/", false) == unharmed.files());

    for (std::size_t trial = 0; trial < 2 * unharmed.disk->steps; ++trial) {
      const TestTarget target = target_on_disk_of_kind(kind);
      FakeDisk& disk = *target.disk;
      disk.first_failing_step = trial / 2;
      disk.last_failing_step = trial % 2 == 0 ? trial / 2 : FakeDisk::never;
      CAPTURE(kind, disk.first_failing_step, disk.last_failing_step);

      const Ingested ingested = target.run(messages_of_two_streams());
      const std::size_t state = ingested.states.empty() ? 0 : std::stoul(ingested.states.back());
      REQUIRE((ingested.error == "no error") == (state == record_count));
      for (const bool names_survive : {false, true}) {
        check_holds_all_before(state, disk.survivors("/lake/", names_survive));
      }

      // What was left behind harms no later run.
      disk.first_failing_step = FakeDisk::never;
      REQUIRE(target.run(messages_of_two_streams()).error == "no error");
      check_holds_all_before(record_count, disk.survivors("/lake/", false));
    }
  }
}

TEST_CASE("chunks of one range replay as written, across runs, codecs and expiry", "[ingest]") {
  for (int kind = 0; kind < 3; ++kind) {
    TestTarget target = target_on_disk_of_kind(kind);
    int id = 0;
    for (const Codec codec : {Codec::zstd, Codec::gzip, Codec::gzip, Codec::bzip2, Codec::none}) {
      target.options.codec = codec;
      if (id == 3) target.disk->remove("/lake/" + chunk_key("s", 0, 0) + ".zst");
      target.run({schema_line("s"), record_line("s", ++id, at(0))});
    }
    CHECK(target.replay().outline() == "S 2 3 4 5");
  }
}

TEST_CASE("a full temporary disk leaves no half line, and no STATE past it", "[ingest]") {
  TestTarget target;
  target.options.temp_dir = "/no/such/folder";
  target.options.buffer_budget = 4000;
  const Ingested ingested = target.run(
      {schema_line("a"), record_line("a", 1, at(1)), state_line(1), schema_line("b"),
       record_line("b", 2, at(2)), state_line(2),
       record_line("b", 3, at(3), R"(,"v":")" + std::string(9000, 'x') + '"'), state_line(3)});
  CHECK_HOLDS(ingested.error, "Set temp_dir");
  CHECK(ingested.states == Strings{"1"});
  CHECK(target.replay().outline() == "S 1");
}

}  // namespace singerlake::testing
