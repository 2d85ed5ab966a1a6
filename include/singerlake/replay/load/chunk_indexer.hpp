#pragma once

#include <unordered_map>
#include <unordered_set>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/key_filter.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/load/loaded_chunk.hpp"
#include "singerlake/replay/load/record_transform.hpp"
#include "singerlake/replay/load/row_filter.hpp"
#include "singerlake/replay/run/run_builder.hpp"

namespace singerlake {

// Turns the messages of one chunk into runs, and collects the chunk's ChunkContents.
class ChunkIndexer : public ChunkVisitor {
 public:
  struct Tools {
    RunBuilder& runs;
    Interner& interner;
    SpillSpace& fault_space;
  };

  // The arguments must outlive the indexer.
  ChunkIndexer(const ChunkFile& file, const Scope& scope, const Transform& transform,
               const LoadRequest& request, const Tools& tools);

  void start_over() override;
  void on_schema(const SchemaMessage& schema) override;
  void on_message(const TimedMessage& message) override;
  void on_bad_line(const Place& place, const Error& cause, MessageReader& reader) override;

  // The chunk's reader adds its own notices here too.
  Notices& notices() { return contents_.notices; }
  // `fallback_time` gives the chunk's range if no message had a time.
  ChunkContents finish(const std::function<Instant()>& fallback_time) &&;

 private:
  struct Tracked {
    std::size_t index = 0;  // In contents_.streams.
    const MessageHeader* last_header = nullptr;
    const MessageHeader* placeholder = nullptr;
    std::uint64_t faults_seen = 0;
  };

  // Once a record has been indexed in full, the next ones with its header and a time in
  // [earliest, end) can go straight to the runs. They sort after it, and lie within the window and
  // the range in the chunk's name, so they change nothing else that we note.
  struct Shortcut {
    const MessageHeader* header = nullptr;
    Tracked* tracked = nullptr;
    Instant earliest;
    Instant end;
  };

  void index_in_full(const TimedMessage& message);
  Tracked& track(const Stream& stream);
  void add_to_runs(const TimedMessage& message, Instant time, Tracked& tracked);
  std::optional<std::string_view> line_to_send(const TimedMessage& message, Instant time);
  void note_edits(const TimedMessage& message);
  void note_neighbours_of_faults(Tracked& tracked, const MessageHeader* next);
  std::uint64_t fault_count() const { return bad_lines_ ? bad_lines_->count() : 0; }

  std::string location_;
  std::optional<SecondRange> trusted_range_;
  const Scope& scope_;
  const LoadRequest& request_;
  const Transform& settings_;
  Tools tools_;
  RecordTransform transform_;
  RowFilter row_filter_;
  KeyFilter key_filter_;
  std::unique_ptr<RowEncoder> encoder_;

  ChunkContents contents_;
  std::optional<SecondRange> real_range_;
  std::shared_ptr<Rejects> bad_lines_;
  std::unordered_set<const SchemaMessage*> schemas_;  // Those in contents_.
  std::unordered_map<const Stream*, Tracked> tracked_;
  Tracked* current_ = nullptr;
  Shortcut shortcut_;
};

}  // namespace singerlake
