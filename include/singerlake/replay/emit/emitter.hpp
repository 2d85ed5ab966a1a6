#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "singerlake/replay/emit/batch_sink.hpp"
#include "singerlake/replay/emit/fault_budget.hpp"
#include "singerlake/replay/emit/line_sink.hpp"
#include "singerlake/replay/emit/stream_schema.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/singer/metrics.hpp"

namespace singerlake {

// Speaks the Singer protocol: it is given lines in their final order, and adds or withholds the
// messages around them.
class Emitter {
 public:
  // The arguments must outlive the emitter.
  Emitter(const Plan& plan, const Resumption& resumption, const ReplayOptions& options,
          WorkerPool& pool, Output& output, FaultBudget& faults, Log& log);

  // Of the streams whose schema is merged.
  std::map<const Stream*, std::vector<std::string>> planned_date_times();

  void on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents);
  // Whether an earlier run opened it, and so has reported its faults.
  bool was_opened_before(const SurveyedChunk& chunk, const ChunkContents& contents);
  // Keeps the table versions that may have lost a record from being activated.
  void on_faults(const SurveyedChunk& chunk, const ChunkContents& contents,
                 const StreamFolder& folder);

  // `entries` are the next in order, and share a header. `chunk` holds them all; for send(), the
  // last.
  std::size_t count_already_sent(std::span<const Entry> entries, const ChunkOrder& chunk);
  // How many records may be sent before a STATE is due, which send() adds.
  std::uint64_t room_for(const Stream& stream) const;
  void send(std::span<const Entry> entries, const ChunkOrder& chunk, Lines lines);

  // A record is *routine* if it is like its stream's last message, and so needs only to be written
  // and counted. Routine records of several streams can go out as one piece.
  bool is_routine(const Entry& entry) const;
  std::size_t count_routine(std::span<const Entry> entries) const;
  void send_routine(std::span<const Entry> entries, std::span<const std::uint32_t> chunk_ranks,
                    Lines lines);

  // The SCHEMA messages that the plan foresees, with no record between them.
  void send_planned_schemas();
  // For streams that had no record, so that targets create their tables.
  void send_missing_schemas();
  // Sends all that is held back, and unless this is a test, a STATE that covers it.
  void finish();

  std::uint64_t record_count() const { return record_count_; }
  bool has_sent_records(const Stream& stream) const {
    return stream.index < by_index_.size() && by_index_[stream.index] &&
           by_index_[stream.index]->records > 0;
  }
  CountsByStream records_by_stream() const;

 private:
  struct StreamState {
    const Stream& stream;
    StreamSchema schema;
    ActivationGuard activations;
    StreamCursor cursor;
    const MessageHeader* last_header = nullptr;
    const MessageHeader* last_sent_header = nullptr;  // Its schema has gone out.
    const SchemaMessage* last_version = nullptr;
    const SchemaMessage* bookmarked_version = nullptr;
    std::set<std::string> warned_of_versions;
    bool warned_of_future = false;
    std::uint64_t records = 0;
  };

  StreamState& state_of(const Stream& stream);
  void send_records(StreamState& state, const MessageHeader& header, std::size_t count,
                    Lines lines);
  void update_bookmark(StreamState& state);
  void send_state();
  void write_lines(const Stream* after_rows_of, std::string lines);
  void claim_output_name(const Stream& stream);
  void send_schema(StreamState& state, const SchemaMessage& version);
  bool prepare_activation(StreamState& state, const MessageHeader& header);
  void warn_of_future(StreamState& state, const Entry& entry, const ChunkOrder& chunk);

  const Plan& plan_;
  const Resumption& resumption_;
  const ReplayOptions& options_;
  Output& output_;
  FaultBudget& faults_;
  Log& log_;
  KeyGuard keys_;
  std::optional<Batcher> batcher_;
  State state_;
  std::vector<std::unique_ptr<StreamState>> by_index_;
  std::map<std::string_view, StreamState*> by_name_;
  std::map<std::string, const Stream*> output_names_;
  std::uint64_t record_count_ = 0;
  Instant tomorrow_{Instant::now().seconds + 86'400};
};

}  // namespace singerlake
