#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "singerlake/replay/emit/stream_schema.hpp"
#include "singerlake/replay/plan/plan.hpp"
#include "singerlake/replay/plan/resumption.hpp"
#include "singerlake/replay/state/state.hpp"

namespace singerlake {

// Tracks how far each stream has been sent, and builds the state from that. It also tracks which
// table versions may have gone out incomplete, since bookmarks carry that from run to run.
class Checkpointer {
 public:
  // The arguments must outlive the checkpointer.
  Checkpointer(const Plan& plan, const Resumption& resumption)
      : plan_(plan), resumption_(resumption), state_(resumption.opening_state()) {}

  void add_stream(const Stream& stream) { progress_of(stream); }
  void on_chunk_opened(const SurveyedChunk& chunk, const ChunkContents& contents);
  // Returns whether an earlier run opened the chunk, and so has already reported its faults.
  bool was_opened_before(const SurveyedChunk& chunk, const ChunkContents& contents);
  // Marks the table versions that may have lost a record to the chunk's faults, if it has any.
  void on_faults(const SurveyedChunk& chunk, const ChunkContents& contents,
                 const StreamFolder& folder);

  // Call this for each stream's messages in their order.
  Turn next_turn(const Entry& entry, const SurveyedChunk& chunk);
  // Call this before sending a message that is late, or whose header differs from the stream's
  // last.
  void on_header(const MessageHeader& header, Turn turn);
  // The stream must have been added.
  void advance_to(const Entry& entry, const ChunkOrder& chunk) {
    by_index_[entry.header->stream->index]->cursor.advance_to(entry, chunk);
  }
  // Call this once the merge has given every message.
  void on_end_of_lake();
  bool needs_another_pass() const;
  bool needs_another_pass(const Stream& stream) {
    return progress_of(stream).cursor.needs_another_pass();
  }

  ActivationGuard& guard_of(const Stream& stream) { return progress_of(stream).activations; }
  bool has_bookmark(const Stream& stream) { return progress_of(stream).cursor.has_bookmark(); }

  // Moves the bookmark of the schema's stream to its last message. The sink must not hold back any
  // row of that stream.
  void update_bookmark(const StreamSchema& schema);
  const State& state() const { return state_; }

 private:
  struct StreamProgress {
    StreamCursor cursor;
    ActivationGuard activations;
    const SchemaMessage* last_version = nullptr;
    const SchemaMessage* bookmarked_version = nullptr;
  };

  StreamProgress& progress_of(const Stream& stream);

  const Plan& plan_;
  const Resumption& resumption_;
  State state_;
  std::vector<std::unique_ptr<StreamProgress>> by_index_;
  std::map<std::string_view, StreamProgress*> by_name_;
};

}  // namespace singerlake
