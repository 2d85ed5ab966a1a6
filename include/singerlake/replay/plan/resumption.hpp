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

// Decides where each stream starts: after its bookmark, or earlier if chunks have arrived late.
// The planner calls audit() after its survey, surveys what rewinds have added, and calls settle().
class Resumption {
 public:
  // Throws ErrorKind::usage for a bookmark that does not fit this run. The arguments must outlive
  // this.
  Resumption(Snapshot& lake, const Scope& scope, State state);

  // All of the stream, or of the stream folder, before this time has gone out. Nothing if unknown.
  std::optional<Instant> done_before(const std::string& stream) const;
  std::optional<Instant> done_before(const StreamFolder& folder) const;

  bool is_rewound(const std::string& stream) const;

  // Applies late_chunks, and returns whether any stream now starts earlier.
  bool audit();
  void settle();

  // These are for after settle().
  const State& opening_state() const { return state_; }
  // Where the stream starts in this run, with the lake as it is now behind that.
  std::optional<Bookmark> restart_point(const std::string& stream) const;
  StreamCursor cursor_for(const std::string& stream) const;
  ActivationGuard guard_for(const std::string& stream) const;
  // The result is never unlisted: if the bookmark had no room for the list, this reads headers.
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
