#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "singerlake/lake/notices.hpp"
#include "singerlake/replay/emit/checkpointer.hpp"
#include "singerlake/replay/emit/fault_budget.hpp"
#include "singerlake/replay/emit/record_sink.hpp"
#include "singerlake/replay/emit/stream_schema.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/singer/metrics.hpp"

namespace singerlake {

// Consecutive output lines that are also contiguous in memory.
struct Stretch {
  std::span<const Entry> entries;
  Lines lines;
  std::span<const std::uint32_t> chunk_ranks;  // One for each entry, or one for all of them.

  std::size_t rank_of(std::size_t index) const {
    return chunk_ranks[chunk_ranks.size() == 1 ? 0 : index];
  }
  Lines lines_of_first(std::size_t count) const;
  void drop_first(std::size_t count);
};

// What the passes of one run have sent so far.
struct SentSoFar {
  std::uint64_t records = 0;
  CountsByStream records_by_stream;
  std::map<std::string, SentSchema> schemas;
};

// Turns the merged lines into a valid Singer stream. The merge gives it the lines in their final
// order. It skips those that an earlier run sent, adds SCHEMA and STATE messages, withholds an
// ACTIVATE_VERSION that could delete valid rows, and hands the result to the sink.
class Emitter {
 public:
  // The arguments must outlive the emitter. `sent` is up to date again after finish().
  Emitter(const Snapshot& lake, const Plan& plan, const Resumption& resumption, RecordSink& sink,
          FaultBudget& faults, Metrics& metrics, SentSoFar& sent);

  void visit_planned_schemas(const std::function<void(const PlannedSchema&)>& visit);
  // Sends the SCHEMA messages that the plan knows of, with no record between them.
  void send_planned_schemas();
  // Reports the faults that the survey found in files whose names give no range.
  // `deletions` is null unless the workers apply drop_deleted.
  void start(std::shared_ptr<const Deletions> deletions);

  // The merge calls the functions in this group.
  void on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents);
  // Sends the stretch. Returns whether it began with a routine record (see is_routine).
  bool take(Stretch stretch);
  void on_waiting() { sink_.flush(); }
  bool is_done() const { return sent_.records == options_.limit; }
  bool wants_every_chunk() const { return !options_.limit_per_stream; }
  bool wants(const SurveyedChunk& chunk) const;

  // Call this after a merge that did not fail. It sends the activations that are owed, and a SCHEMA
  // for each stream that had no record, so that targets create its table.
  void on_merge_ended();
  // Has the sink send the rows that it holds back, and moves the bookmarks past them.
  void release_rows();
  // Sends a STATE that covers exactly what has been sent.
  void send_state();
  // Logs the chunks' notices, and brings SentSoFar up to date. Call nothing afterwards.
  void finish();

  bool has_sent() const { return has_sent_; }
  const State& state() const { return checkpointer_.state(); }
  bool needs_another_pass() const { return checkpointer_.needs_another_pass(); }
  std::size_t chunks_opened() const { return chunks_opened_; }

 private:
  struct StreamState {
    StreamSchema schema;
    const MessageHeader* last_header = nullptr;
    const MessageHeader* last_sent_header = nullptr;  // The last header whose SCHEMA has been sent.
    std::set<std::string> warned_of_versions;
    bool warned_of_future = false;
    // A run with `limit` and no bookmark is often a trial, so it leaves activations to a later run.
    bool may_send_owed = false;
    std::uint64_t records = 0;  // In this pass.
  };

  const StreamState* find(const Stream& stream) const {
    return stream.index < by_index_.size() ? by_index_[stream.index].get() : nullptr;
  }
  StreamState& state_of(const Stream& stream);
  void claim_output_name(const Stream& stream);
  void report_faults(const SurveyedChunk& chunk, const ChunkContents& contents);
  bool is_at_its_limit(const Stream& stream) const;
  bool is_routine(const Entry& entry) const;
  std::size_t take_front(const Stretch& stretch);
  void send_with_same_header(const Stretch& stretch, std::size_t count, Turn turn);
  void on_new_header(StreamState& state, const MessageHeader& header, Turn turn);
  void send_routine(const Stretch& stretch, std::size_t count);
  void count_records(std::size_t count);
  void update_bookmark(const StreamState& state);
  void send_schema(StreamState& state, const SchemaMessage& version);
  bool prepare_activation(StreamState& state, const MessageHeader& header, Turn turn);
  void send_activation(StreamState& state, const std::string& version, std::string line);
  void send_owed_activation(StreamState& state);
  CountsByStream records_by_stream() const;
  void warn_of_future(StreamState& state, const Entry& entry, const ChunkOrder& chunk);

  const Snapshot& lake_;
  const Plan& plan_;
  const Resumption& resumption_;
  const OutputOptions& options_;
  RecordSink& sink_;
  FaultBudget& faults_;
  Metrics& metrics_;
  SentSoFar& sent_;
  Log& log_;
  KeyGuard keys_;
  Checkpointer checkpointer_;
  const bool sink_passes_lines_through_ = sink_.passes_lines_through();

  std::vector<std::unique_ptr<StreamState>> by_index_;
  std::map<std::string_view, StreamState*> by_name_;
  std::map<std::string, const Stream*> output_names_;
  std::shared_ptr<const Deletions> deletions_;
  Notices notices_;
  std::size_t chunks_opened_ = 0;
  bool has_sent_ = false;
  std::uint64_t next_state_at_ = 0;  // A STATE that is due before this many records is left out.
  std::uint64_t next_look_at_clock_ = 0;
  Instant tomorrow_{Instant::now().seconds + 86'400};
};

}  // namespace singerlake
