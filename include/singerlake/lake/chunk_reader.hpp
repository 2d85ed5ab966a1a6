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

// A RECORD or an ACTIVATE_VERSION, with the time and the schema that its chunk gives it.
struct TimedMessage {
  const MessageHeader* header;
  Instant time;
  std::uint64_t line_number;
  std::string_view line;  // As stored.
  LineFaults faults;
  bool has_non_finite_number = false;
  const RecordTemplate* fitted = nullptr;
  bool has_own_time = true;  // If not, `time` comes from another line or from the file.

  // `text` is either `line` or an edited copy of it. The template is attached only to `line`
  // itself, because its positions are wrong for a copy.
  RecordLine with_template(std::string_view text) const {
    return {text, text.data() == line.data() ? fitted : nullptr};
  }
};

class ChunkVisitor {
 public:
  virtual ~ChunkVisitor() = default;
  // Tells the visitor to discard everything that it has received. The chunk is then read again from
  // its first line.
  virtual void start_over() = 0;
  virtual void on_schema(const SchemaMessage& schema) = 0;
  // Messages arrive in the order of their lines, except that an ACTIVATE_VERSION is delayed until
  // its time and its schema are known.
  virtual void on_message(const TimedMessage& message) = 0;
  // The line is skipped unless this throws. The visitor may copy the line out of `reader`.
  virtual void on_bad_line(const Place& place, const Error& cause, MessageReader& reader) = 0;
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

  // Returns the chunk's first SCHEMA, or null if a RECORD or the end of the file comes first. It
  // stops reading there, without waiting for a checksum.
  const SchemaMessage* read_header();
  // Checksums are verified last, so the visitor may trust what it has received only after this has
  // returned.
  void read_all(ChunkVisitor& visitor, Notices& notices);

  // Returns the time to use if no record in the file has one, and a notice that says where that
  // time came from.
  std::pair<Instant, Notice> fallback_time() const;
  const std::string& location() const { return location_; }

 private:
  struct HeldActivation {
    std::string line;
    std::uint64_t line_number;
    std::string version;
    std::optional<Instant> time;
    LineFaults faults;
    bool has_own_time;
  };
  struct StreamState {
    const Stream* stream = nullptr;
    const SchemaMessage* schema = nullptr;
    const MessageHeader* record_header = nullptr;
    std::optional<Instant> greatest_time;
    std::vector<HeldActivation> held;
  };

  void with_place_in_errors(const std::function<void()>& reading);
  void open();
  StreamState& state_of(std::string_view stream);
  void start_over(ChunkVisitor& visitor, Notices& notices);
  bool take_next(ChunkVisitor& visitor, Notices& notices);
  void take_record(const Envelope& envelope, ChunkVisitor& visitor, Notices& notices);
  void take_fitting_records(ChunkVisitor& visitor, Notices& notices);
  void take_activation(const Envelope& envelope, ChunkVisitor& visitor);
  void release_held(StreamState& state, Instant time_if_none, ChunkVisitor& visitor);

  ChunkFile file_;
  std::string location_;
  MessageReader& messages_;
  Interner& interner_;
  const TimeZone& zone_;
  TimeReader times_{zone_};
  std::stop_token stop_;

  bool is_open_ = false;
  std::map<std::string, StreamState, std::less<>> streams_;
  StreamState* last_stream_ = nullptr;
  std::optional<Instant> borrowed_time_;  // The time to give a record that has none.
  Notice borrowed_from_ = Notice::time_from_neighbour;
};

}  // namespace singerlake
