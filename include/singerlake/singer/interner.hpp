#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "singerlake/json/value.hpp"
#include "singerlake/singer/envelope.hpp"
#include "singerlake/singer/renames.hpp"

namespace singerlake {

struct Stream {
  std::string name;
  std::size_t index = 0;  // Dense, in no set order: for tables of per-stream state.
};

// One spelling of a SCHEMA message.
struct SchemaMessage {
  const Stream* stream = nullptr;
  std::string line;  // As stored, but with an upper-case type and a list of key_properties.
  Json message;
  std::vector<std::string> keys;
  std::size_t identity = 0;  // Equal where messages differ only in key order and white space.

  const Json& schema() const { return message["schema"]; }
};

// What many lines in a row have in common, so that each needs only a pointer.
struct MessageHeader {
  MessageType type = MessageType::record;  // Or activate_version.
  const Stream* stream = nullptr;
  const SchemaMessage* schema = nullptr;  // In force. Only an ACTIVATE_VERSION may have none.
  std::string table_version;              // JSON text, or empty.
  // Set for the empty line that holds the place of a record that is left out: that record's header.
  const MessageHeader* stands_for = nullptr;

  const MessageHeader& stood_for() const { return stands_for != nullptr ? *stands_for : *this; }
};

// Keeps one copy of each stream, schema and header of a run, so that pointers can stand for them.
// They live as long as the interner. Safe to share between threads.
class Interner {
 public:
  // Schemas are renamed as they come in, so all that follows sees only the new names. Streams keep
  // the lake's.
  explicit Interner(Renames renames = {}) : renames_(std::move(renames)) {}

  const Stream& stream(std::string_view name);
  std::set<std::string> stream_names();
  // `line` is a checked SCHEMA. Throws ErrorKind::bad_line if its key_properties are not names.
  const SchemaMessage& schema(std::string_view line, const Envelope& envelope);
  const MessageHeader& header(const MessageHeader& value);

 private:
  using HeaderKey = std::tuple<MessageType, const Stream*, const SchemaMessage*, std::string,
                               const MessageHeader*>;

  const Renames renames_;
  std::mutex mutex_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::map<std::string, SchemaMessage, std::less<>> schemas_;
  std::map<std::string, std::size_t> identities_;
  std::map<HeaderKey, MessageHeader> headers_;
};

}  // namespace singerlake
