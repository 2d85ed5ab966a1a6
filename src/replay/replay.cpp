#include "singerlake/replay/replay.hpp"

#include "singerlake/replay/replayer.hpp"

namespace singerlake {

ReplaySummary replay(const ReplayContext& context, const State& state, WritableStore* dead_letter,
                     ByteSink& out) {
  Replayer replayer(context, state, dead_letter, out);
  try {
    replayer.catch_up();
  } catch (const Error&) {
    replayer.log_report(false);
    throw;
  }
  replayer.log_report(true);
  return replayer.summary();
}

ReplaySummary replay_schemas(const ReplayContext& context, const State& state, ByteSink& out) {
  Replayer replayer(context, state, nullptr, out);
  replayer.send_schemas();
  return replayer.summary();
}

}  // namespace singerlake
