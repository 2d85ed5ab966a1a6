#pragma once

#include <map>
#include <optional>
#include <string>

#include "singerlake/replay/plan/digest_index.hpp"
#include "singerlake/replay/plan/lateness.hpp"
#include "singerlake/replay/plan/snapshot.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"
#include "singerlake/replay/state/state.hpp"
#include "singerlake/replay/state/stream_cursor.hpp"

namespace singerlake {

// For each stream that an earlier pass of this run sent to its end, the checksum of its chunks.
using DrainedStreams = std::map<std::string, std::uint64_t>;

// Decides where each stream starts, and which of its chunks have come late.
//
// A bookmark alone would lose records, because a writer can add a chunk with old times after the
// bookmark has passed them. So there are three steps, and make_plan() calls the last two:
//
// 1. The constructor adopts the bookmarks of the selected streams. It refuses a bookmark that was
//    written with another tap_id, shard, timezone or trust_file_names, since those change what the
//    bookmark means. It ignores a bookmark if the catalog marks the stream FULL_TABLE, or if
//    start_date has moved earlier. The planner then uses done_before() to skip old chunks.
// 2. After the survey, audit() compares each bookmark with the lake (see audit.hpp). If chunks are
//    late, the late_chunks setting decides whether the run appends their old records, rewinds the
//    stream to the earliest of them, skips their old records, or fails. The planner then surveys
//    the further chunks that are needed.
// 3. settle() logs what was decided, and renews the bookmarks, so that a skipped chunk is reported
//    only once. A renewed bookmark does not count the chunks that are still to be appended. A
//    rewound stream keeps its old bookmark until it sends a message. So if the run fails early, the
//    next one finds the same chunks late.
//
// A rewind sends some records twice, but leaves the last record of each key last. An append sends
// each record once, but out of order. So by default a stream is rewound only if it has a key.
//
// For old ranged chunks, the audit needs only names, sizes and modification times. It reads only
// those that start in the bookmark's own second, to learn which side of the bookmark they start on.
class Resumption {
 public:
  // Throws ErrorKind::usage for a bookmark that does not fit this run. The arguments must outlive
  // this. `drained` is null unless the bookmarks come from earlier passes of this run.
  Resumption(Snapshot& lake, const Scope& scope, State state,
             const DrainedStreams* drained = nullptr);

  // These return a time before which everything in the stream, folder or chunk has been sent, or
  // nullopt if no such time is known. The first two do not know of appended chunks.
  std::optional<Instant> done_before(const std::string& stream) const;
  std::optional<Instant> done_before(const StreamFolder& folder) const;
  // `of_others` is the answer for a chunk that is not appended.
  std::optional<Instant> done_before(const Chunk& chunk, std::optional<Instant> of_others) const;

  bool is_rewound(const std::string& stream) const;
  bool is_appended(const Chunk& chunk) const { return appended_.contains(&chunk); }

  // Returns false if audit() needs the originals of a rewritten chunk that the listing has whole.
  // It does not as long as the chunks behind the bookmark are exactly those that it has seen.
  bool can_audit();
  // Looks for late chunks, and applies the late_chunks setting. Returns whether that has changed
  // any answer of done_before().
  bool audit();
  void settle();

  // Call the remaining functions only after settle().
  const State& opening_state() const { return state_; }
  // Returns a bookmark for the place where the stream starts in this run, with digests of the lake
  // as it is now, less the `unseen` chunks. Returns nullopt if the stream starts from the
  // beginning.
  std::optional<Bookmark> restart_point(const std::string& stream, const ChunkSet& unseen) const;
  StreamStart start_of(const std::string& stream) const;
  StreamCursor cursor_for(const std::string& stream) const;
  ActivationGuard guard_for(const std::string& stream) const;
  // Returns the dropped properties that earlier runs declared. If the bookmark had no room to list
  // them, this finds them in the headers of the old chunks.
  DroppedProperties dropped_before(const std::string& stream) const;
  // Call this after a pass that has sent everything and has ended with `state`.
  DrainedStreams drained_streams(const State& state) const;

 private:
  struct Resume {
    Bookmark bookmark;
    Mark after;
    ActivationGuard guard;
    bool is_drained = false;  // Nothing has changed since an earlier pass sent the whole stream.
    bool has_no_chunk = false;
    bool is_unchanged = false;  // can_audit() has found that no chunk is late.
    std::optional<Lateness> rewound_for;
    std::optional<Append> append;
    std::optional<Bookmark> renewed;

    Instant done_before() const;
    bool has_deferred_chunks() const { return append && !append->deferred.empty(); }
  };

  void adopt(const std::string& stream, Bookmark bookmark);
  Window audit_window(const Resume& resume) const;
  bool needs_audit(const std::string& stream, Resume& resume, const DigestIndex& index);
  void check_for_expiry(const std::string& stream, Resume& resume,
                        const std::vector<std::size_t>& chunks, const ChunkSet& late);
  void audit_stream(const std::string& stream, Resume& resume, const DigestIndex& index);
  void handle_late(const std::string& stream, Resume& resume, const Audit& found,
                   const ChunkDigests& digests);
  bool has_key(const std::string& stream, const Audit& found, const ChunkDigests& digests) const;
  bool plan_append(Resume& resume, const Audit& found);
  void rewind(Resume& resume, std::int64_t second, const ChunkDigests& digests) const;
  void warn_of_rewind(const std::string& stream, const Lateness& found) const;
  void renew(const std::string& stream, Resume& resume) const;
  Bookmark bookmark_at(const std::string& stream, const Resume& resume,
                       const ChunkSet& unseen) const;
  Bookmark settings_for(const std::string& stream) const;
  ChunkDigests digests_for(const std::string& stream, const Bookmark& settings) const;

  Snapshot& lake_;
  const Scope& scope_;
  Log& log_;
  State state_;
  const DrainedStreams* drained_;
  std::map<std::string, Resume> resumes_;
  std::multimap<std::string, const Resume*> by_folder_name_;
  // For each appended chunk, a time before which all of it has been sent.
  std::map<const Chunk*, std::optional<Instant>> appended_;
  std::map<std::string, std::string> partial_versions_;  // By stream, from the histories.
  OriginalSums originals_{lake_.listing};
  std::unique_ptr<DigestIndex> index_;
};

}  // namespace singerlake
