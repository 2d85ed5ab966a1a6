#pragma once

#include <optional>
#include <tuple>

#include "singerlake/replay/run/run.hpp"
#include "singerlake/replay/state/bookmark.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// Tracks how far one stream has come in this run, and makes its bookmark.
class StreamCursor {
 public:
  // `settings` is a bookmark with everything filled in but its place. Messages at or before
  // `resume_after` were sent by an earlier run.
  StreamCursor(Bookmark settings, ChunkDigests digests, std::optional<Mark> resume_after)
      : bookmark_(std::move(settings)),
        digests_(std::move(digests)),
        resumed_at_(resume_after),
        resume_after_(std::move(resume_after)) {}

  void note_start(const Chunk& chunk, Mark start) { digests_.note_start(chunk, std::move(start)); }

  // Returns whether an earlier run got as far as `mark`.
  bool has_passed(const Mark& mark) const { return resumed_at_ && mark <= *resumed_at_; }

  // Returns whether an earlier run sent this message. Call it in the stream's order.
  bool was_sent(const Entry& entry, const ChunkOrder& chunk) {
    if (!resume_after_) return false;
    const Mark& sent = *resume_after_;
    if (std::tie(entry.time, chunk, entry.line_number) <=
        std::tie(sent.time, sent.chunk, sent.line_number))
      return true;
    resume_after_.reset();
    return false;
  }
  // `chunk` must outlive the cursor.
  void advance_to(const Entry& entry, const ChunkOrder& chunk) {
    time_ = entry.time;
    line_number_ = entry.line_number;
    chunk_ = &chunk;
  }

  bool has_advanced() const { return chunk_ != nullptr; }
  void set_dropped(DroppedProperties dropped) { bookmark_.dropped = std::move(dropped); }

  // Returns the new bookmark, or null if the stream has not advanced since the last call.
  const Bookmark* take_bookmark(const VersionHistory& versions);

 private:
  Bookmark bookmark_;
  ChunkDigests digests_;
  std::optional<Mark> resumed_at_;
  // A copy of resumed_at_, which is cleared once this run has passed it.
  std::optional<Mark> resume_after_;
  Instant time_;
  std::uint64_t line_number_ = 0;
  const ChunkOrder* chunk_ = nullptr;
};

}  // namespace singerlake
