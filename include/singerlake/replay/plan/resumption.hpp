#pragma once

#include <map>
#include <optional>
#include <string>

#include "singerlake/replay/plan/digest_index.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"
#include "singerlake/replay/state/state.hpp"
#include "singerlake/replay/state/stream_cursor.hpp"

namespace singerlake {

// Decides where each stream starts: right after its bookmark, or earlier if chunks have come late.
//
// A bookmark alone would lose records, because a writer can add a chunk with old times after the
// bookmark has passed them. So there are three steps, and make_plan() calls the last two:
//
// 1. The constructor adopts the bookmarks of the selected streams. It refuses a bookmark that was
//    written with another tap_id, shard, timezone or trust_file_names, since those change what the
//    bookmark means. It ignores a bookmark if the catalog marks the stream FULL_TABLE, or if
//    start_date has moved earlier. The planner then uses done_before() to skip old chunks.
// 2. After the survey, audit() compares each bookmark's digests with the lake (see ChunkDigests).
//    If a chunk is late, the late_chunks setting decides whether the run fails, skips the chunk's
//    old records, or rewinds the stream to the chunk's first second. After a rewind, the planner
//    surveys the chunks that are needed again.
// 3. settle() warns of rewinds and renews the digests of the streams that did not rewind, so that
//    an expired or skipped chunk is reported only once. A rewound stream keeps its old bookmark
//    until it sends a message, so a run that fails before then causes the same rewind again.
//
// A rewind sends some records twice, which is harmless for a stream with a key because targets
// upsert. For old ranged chunks, the audit needs only names and sizes. It reads only those that
// start in the bookmark's own second, to learn which side of the bookmark they start on.
class Resumption {
 public:
  // Throws ErrorKind::usage for a bookmark that does not fit this run. The arguments must outlive
  // this.
  Resumption(Snapshot& lake, const Scope& scope, State state);

  // Both return a time before which everything in the stream or folder has been sent, or nullopt if
  // no such time is known.
  std::optional<Instant> done_before(const std::string& stream) const;
  std::optional<Instant> done_before(const StreamFolder& folder) const;

  bool is_rewound(const std::string& stream) const;

  // Looks for late chunks, and applies the late_chunks setting. Returns whether any stream rewinds.
  bool audit();
  void settle();

  // Call the remaining functions only after settle().
  const State& opening_state() const { return state_; }
  // Returns a bookmark for the place where the stream starts in this run, with digests of the lake
  // as it is now. Returns nullopt if the stream starts from the beginning.
  std::optional<Bookmark> restart_point(const std::string& stream) const;
  StreamCursor cursor_for(const std::string& stream) const;
  ActivationGuard guard_for(const std::string& stream) const;
  // Returns the dropped properties that earlier runs declared. If the bookmark had no room to list
  // them, this finds them in the headers of the old chunks.
  DroppedProperties dropped_before(const std::string& stream) const;

 private:
  struct Resume {
    Bookmark bookmark;
    Mark after;
    ActivationGuard guard;
    std::optional<Audit> rewound_for;
  };

  void adopt(const std::string& stream, Bookmark bookmark);
  void audit_stream(const std::string& stream, Resume& resume, const DigestIndex& index);
  void rewind(Resume& resume, std::int64_t second, const ChunkDigests& digests) const;
  void warn_of_rewind(const std::string& stream, const Audit& found) const;
  std::string describe(const std::string& stream, const Audit& found) const;
  Bookmark renewed(const std::string& stream, const Resume& resume) const;
  Bookmark settings_for(const std::string& stream) const;
  ChunkDigests digests_for(const std::string& stream, const Bookmark& settings) const;

  Snapshot& lake_;
  const Scope& scope_;
  Log& log_;
  State state_;
  std::map<std::string, Resume> resumes_;
  std::multimap<std::string, const Resume*> by_folder_name_;
  std::unique_ptr<DigestIndex> index_;
};

}  // namespace singerlake
