#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "singerlake/json/value.hpp"
#include "singerlake/singer/envelope.hpp"

namespace singerlake {

struct Stream {
  std::string name;
  // Counts from 0, in no particular order. It indexes tables of per-stream state.
  std::size_t index = 0;
};

// A parsed SCHEMA message. There is one for each distinct line of text.
struct SchemaMessage {
  const Stream* stream = nullptr;
  std::string line;  // As stored, but with an upper-case type and a list of key_properties.
  Json message;
  std::vector<std::string> keys;
  std::size_t identity = 0;  // Equal for messages that differ only in key order and white space.

  const Json& schema() const { return message["schema"]; }
};

// The fields that many consecutive messages have in common. They are interned, so each message
// needs only a pointer to them.
struct MessageHeader {
  MessageType type = MessageType::record;  // Or activate_version.
  const Stream* stream = nullptr;
  // The schema in force. It may be null only for an ACTIVATE_VERSION.
  const SchemaMessage* schema = nullptr;
  std::string table_version;  // JSON text, or empty.
  // A record that is left out may be replaced by an empty line as a placeholder. In the
  // placeholder's header, this points to the header of that record. Otherwise it is null.
  const MessageHeader* stands_for = nullptr;

  const MessageHeader& stood_for() const { return stands_for != nullptr ? *stands_for : *this; }
};

// Keeps one copy of each distinct stream, schema and message header, so that other code can hold
// and compare pointers to them. The copies live as long as the interner. Safe to share between
// threads.
class Interner {
 public:
  // Each stream takes memory that memory_limit cannot bound.
  static constexpr std::size_t most_streams = 100'000;

  // Edits a SCHEMA message, and returns whether it may have changed anything.
  using Edit = std::function<bool(const std::string& stream, Json& message)>;

  // `edit` is applied to each SCHEMA as it is interned, so later stages see only the result.
  // Stream::name stays the name that the lake uses.
  explicit Interner(Edit edit = {}) : edit_(std::move(edit)) {}

  const Stream& stream(std::string_view name);
  std::set<std::string> stream_names();
  // `line` is a checked SCHEMA. Throws ErrorKind::bad_line if its key_properties are not names.
  const SchemaMessage& schema(std::string_view line, const Envelope& envelope);
  // Returns the schemas in the order in which they were added, without the first `count`.
  std::vector<const SchemaMessage*> schemas_after(std::size_t count);
  const MessageHeader& header(const MessageHeader& value);

 private:
  using HeaderKey = std::tuple<MessageType, const Stream*, const SchemaMessage*, std::string,
                               const MessageHeader*>;

  const Edit edit_;
  std::mutex mutex_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::deque<SchemaMessage> messages_;
  std::deque<std::string> stored_lines_;  // Those that differ from their message's line.
  std::map<std::string_view, const SchemaMessage*> schemas_;  // By the line as it was stored.
  // One message of each identity, by the digest of its canonical text.
  std::multimap<std::uint64_t, const SchemaMessage*> identities_;
  std::map<HeaderKey, MessageHeader> headers_;
};

}  // namespace singerlake
