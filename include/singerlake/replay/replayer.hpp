#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "singerlake/replay/emit/emitter.hpp"
#include "singerlake/replay/emit/line_sink.hpp"
#include "singerlake/replay/replay.hpp"

namespace singerlake {

// Makes the passes of one run. They share the output, the schemas that were sent, and the counts
// for limit and max_errors. Each pass starts from the state that the one before has left.
class Replayer {
 public:
  // What the arguments refer to must outlive the replayer. `dead_letter` may be null.
  Replayer(const ReplayContext& context, State state, WritableStore* dead_letter, ByteSink& out);

  // Sends all that the lake now holds after the state. If this throws, the output ends on a whole
  // line, and is a prefix of what the lake would give without the fault.
  void catch_up();
  // Sends only the SCHEMA messages that catch_up() would know of before its first record.
  void send_schemas();

  bool has_reached_limit() const { return sent_.records == context_.options.output.limit; }
  std::uint64_t record_count() const { return sent_.records; }
  // Returns false once the output has failed, since the state may then cover what never went out.
  bool can_go_on() const { return !is_finishing_ && !output_.has_failed(); }

  void send_state();
  void log_metrics_if_due();
  void log_report(bool succeeded);
  ReplaySummary summary() const;

 private:
  bool make_pass();
  void choose_latest(Snapshot& lake, const Plan& plan, const Resumption& resumption,
                     LoadRequest& request);
  void note_bookmarked_streams();
  void finish_pass(Emitter& emitter, bool is_stopped);

  const ReplayContext context_;
  State state_;
  std::optional<DrainedStreams> drained_;  // Set once the bookmarks are this run's own.
  HistoryCache histories_;
  // The streams that have had a bookmark, even one that this run ignores.
  std::set<std::string> bookmarked_streams_;
  const bool keeps_bad_lines_;
  Metrics metrics_;
  Output output_;
  std::unique_ptr<RecordSink> sink_;
  FaultBudget faults_;
  SentSoFar sent_;
  ReplaySummary totals_;
  bool has_checked_names_ = false;
  bool has_begun_ = false;  // Whether a pass has come as far as its merge.
  bool is_finishing_ = false;
};

}  // namespace singerlake
