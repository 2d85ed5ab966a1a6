#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "singerlake/base/bytes.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

struct ReplaySummary {
  std::map<std::string, std::uint64_t> records_by_stream;
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::size_t chunks_listed = 0;
  std::size_t chunks_read = 0;
  std::uint64_t peak_spill_size = 0;
  std::size_t parallel_merges = 0;
  State state;  // Where the next pass would start.
};

// Writes the messages that come after `state` to `out`, in time order. `dead_letter` may be null.
// If this throws, the output so far ends on a whole line, and is a prefix of what the lake would
// give without the fault.
ReplaySummary replay(const ReplayContext& context, const State& state, WritableStore* dead_letter,
                     ByteSink& out);

// Like replay(), but goes on to send each new chunk as it arrives. It returns only at `limit`, and
// otherwise ends by throwing. The scope must have a poll_interval.
ReplaySummary follow(const ReplayContext& context, const State& state, WritableStore* dead_letter,
                     ByteSink& out);

// Writes only the SCHEMA messages that replay() would know of before its first record.
ReplaySummary replay_schemas(const ReplayContext& context, const State& state, ByteSink& out);

// Runs a step that comes before any output. If a signal stops the step, the tap must still end with
// a STATE, so this sends back the state that the tap was given.
auto restating_if_stopped(const OutputOptions& options, const State& state, ByteSink& out,
                          const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::stopped && options.sends_state()) out.write(state.line() + '\n');
    throw;
  }
}

}  // namespace singerlake
