#pragma once

#include <functional>
#include <memory>

#include "singerlake/maintain/stream_files.hpp"

namespace singerlake {

// Decides which messages of one chunk are removed.
class MessageFilter {
 public:
  virtual ~MessageFilter() = default;

  // The message has the line number that it had in its original chunk.
  virtual bool removes(const TimedMessage& message) = 0;
};

struct RemovalRule {
  // The workers call this for each chunk. If it is empty, nothing is removed.
  std::function<std::unique_ptr<MessageFilter>(const StoredFile&, const Chunk&)> make_filter;
  bool is_expiry = false;
};

// Reads and checks a whole file on a worker, and sets its `stat` and either `examined` or
// `skip_reason`. A file is rewritten only if that cannot change how it replays. So a bad line, a
// second stream or schema, and a time outside the file's range are all reasons to skip it, as
// damage is.
void examine(StoredFile& file, const StreamFiles& stream, const RemovalRule& rule, Snapshot& lake,
             std::size_t worker);

}  // namespace singerlake
