#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/lake/chunk.hpp"
#include "singerlake/lake/message_reader.hpp"
#include "singerlake/lake/notices.hpp"
#include "singerlake/singer/interner.hpp"
#include "singerlake/singer/line_editor.hpp"
#include "singerlake/singer/record_template.hpp"
#include "singerlake/store/store.hpp"

namespace singerlake {

// A RECORD or an ACTIVATE_VERSION, with all that its file says about it.
struct TimedMessage {
  const MessageHeader* header;
  Instant time;
  std::uint64_t line_number;
  std::string_view line;  // As stored.
  LineFaults faults;
  bool has_non_finite_number = false;
  const RecordTemplate* fitted = nullptr;

  // `text` is `line`, or an edited copy, of which the template knows nothing.
  RecordLine with_template(std::string_view text) const {
    return {text, text.data() == line.data() ? fitted : nullptr};
  }
};

class ChunkVisitor {
 public:
  virtual ~ChunkVisitor() = default;
  // All that it was given so far is void, and the chunk comes again from its first line.
  virtual void start_over() = 0;
  virtual void on_schema(const SchemaMessage& schema) = 0;
  // Mostly in the order of lines, but an ACTIVATE_VERSION may wait for its time or its schema.
  virtual void on_message(const TimedMessage& message) = 0;
  // Returns whether to pass the line over. The visitor may copy it out of `reader`.
  virtual bool on_bad_line(const Place& place, const Error& cause, MessageReader& reader) = 0;
};

struct ChunkFile {
  const Store& store;
  const Chunk& chunk;
  FileStat stat;
};

// Reads one chunk, and gives every message its time and schema. Errors name file and line.
class ChunkReader {
 public:
  ChunkReader(const ChunkFile& file, MessageReader& messages, Interner& interner,
              const TimeZone& zone, std::stop_token stop);
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;
  ~ChunkReader() { messages_.close(); }

  // The first SCHEMA, if there is one. No checksum is awaited.
  const SchemaMessage* read_header();
  // What the visitor is given may be trusted only once this has returned.
  void read_all(ChunkVisitor& visitor, Notices& notices);

  // The time for a file in which no record has one, and where that comes from.
  std::pair<Instant, Notice> fallback_time() const;
  const std::string& location() const { return location_; }

 private:
  struct HeldActivation {
    std::string line;
    std::uint64_t line_number;
    std::string version;
    std::optional<Instant> time;
    LineFaults faults;
  };
  struct StreamState {
    const Stream* stream = nullptr;
    const SchemaMessage* schema = nullptr;
    const MessageHeader* record_header = nullptr;
    std::optional<Instant> greatest_time;
    std::vector<HeldActivation> held;
  };

  void naming_the_place(const std::function<void()>& reading);
  void open();
  StreamState& state_of(std::string_view stream);
  void start_over(ChunkVisitor& visitor, Notices& notices);
  bool take_next(ChunkVisitor& visitor, Notices& notices);
  void take_record(const Envelope& envelope, ChunkVisitor& visitor, Notices& notices);
  void take_activation(const Envelope& envelope, ChunkVisitor& visitor);
  void release_held(StreamState& state, Instant time_if_none, ChunkVisitor& visitor);

  ChunkFile file_;
  std::string location_;
  MessageReader& messages_;
  Interner& interner_;
  const TimeZone& zone_;
  std::stop_token stop_;

  bool is_open_ = false;
  std::map<std::string, StreamState, std::less<>> streams_;
  StreamState* last_stream_ = nullptr;
  std::optional<Instant> borrowed_time_;  // For a record that has none.
  Notice borrowed_from_ = Notice::time_from_neighbour;
};

}  // namespace singerlake
