#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/error.hpp"
#include "singerlake/replay/discovery.hpp"
#include "singerlake/replay/replay.hpp"

#include "support/memory_store.hpp"
#include "support/testing.hpp"

namespace singerlake::testing {

// Times in tests count from 2024-03-01T00:00:00Z.
Instant at(std::int64_t seconds, std::int32_t nanoseconds = 0);

std::string schema_line(const std::string& stream, const std::string& properties = "{}",
                        const std::string& keys = R"(["id"])");
// `more` is spliced into the envelope, as in `,"version":1`.
std::string record_line(const std::string& stream, std::int64_t id, std::optional<Instant> time,
                        const std::string& more = "");
std::string activation_line(const std::string& stream, int version);
std::string joined(const std::vector<std::string>& lines);

// "raw/tap/<stream>/<stream>-<first>-<last>[-<sequence>].singer"
std::string chunk_key(const std::string& stream, std::int64_t first, std::int64_t last,
                      std::uint64_t sequence = 0);

struct Replayed {
  std::string output;
  std::string log;
  std::optional<Error> error;
  ReplaySummary summary;

  std::string error_text() const { return error ? error->what() : "no error"; }
  std::vector<std::string> lines(std::string_view type = "") const;
  // What a run that resumes from here is given.
  State last_state() const;
  // One word a message: "S" for a SCHEMA, a record's id, "A3" for activating version 3.
  std::string outline() const;
};

struct TestLake {
  TestLake();

  // Adds a sound chunk of records, each with the given second as its time and its id.
  std::string add_chunk(const std::string& stream, const std::vector<std::int64_t>& seconds,
                        std::uint64_t sequence = 0);
  void add(const std::string& key, const std::vector<std::string>& lines) {
    store.files[key] = joined(lines);
  }
  Replayed replay() const { return replay_from(store); }
  Replayed replay_from(const Store& other) const;
  // Replays, and keeps the last STATE for the next call, as a runner does.
  Replayed sync();
  // Calls a command of `singerlake` on the lake.
  auto inspect(const auto& command, StringSink& log_text) const {
    Log log(log_text, "test");
    Progress progress;
    Workers workers(options.resources);
    return command(ReplayContext{store, options, workers, log, progress, {}});
  }
  auto inspect(const auto& command) const {
    StringSink unread;
    return inspect(command, unread);
  }
  Json discover() const {
    return inspect([](const ReplayContext& context) {
      StringSink out;
      singerlake::discover(context, out);
      return Json::parse(out.text);
    });
  }

  MemoryStore store;
  ReplayOptions options;
  State state;
  std::shared_ptr<WritableStore> dead_letter;
};

}  // namespace singerlake::testing
