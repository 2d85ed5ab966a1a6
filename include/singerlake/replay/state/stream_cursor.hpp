#pragma once

#include <cstdint>
#include <optional>

#include "singerlake/replay/run/run.hpp"
#include "singerlake/replay/state/bookmark.hpp"
#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// The late chunks of one stream whose records behind the bookmark are to be sent.
struct Append {
  ChunkSet chunks;
  std::optional<Mark> sent_through;  // How far earlier runs came in these chunks.
  AppendProgress progress;           // With everything filled in but its place.
  // The bookmark to store once the records have gone out. It is not set if end_date holds some
  // back.
  std::optional<Bookmark> afterwards;
  // The chunks that came late while those above were being appended. A bookmark has room for only
  // one place among late chunks, so the stream then stops at its bookmark, and another pass
  // follows.
  ChunkSet deferred;

  bool is_unseen(const Chunk& chunk) const {
    return chunks.contains(&chunk) || deferred.contains(&chunk);
  }
};

enum class Turn : std::uint8_t {
  skip,     // An earlier run sent the message, or the next pass will.
  late,     // The message lies behind the bookmark, in a chunk that is appended.
  on_time,  // The message lies ahead of the bookmark.
};

// Where a stream starts in this run.
struct StreamStart {
  // Has the settings for new bookmarks. If `is_stored`, it is also the stream's present bookmark.
  Bookmark bookmark;
  bool is_stored = false;
  std::optional<Mark>
      after;  // Earlier runs sent the messages up to here, except those of `append`.
  std::optional<Append> append;

  Turn turn_at(const Mark& mark, const Chunk& chunk) const;
};

// Tracks how far one stream has come in this run, and makes its bookmark.
class StreamCursor {
 public:
  StreamCursor(StreamStart start, ChunkDigests digests)
      : start_(std::move(start)), digests_(std::move(digests)), is_ahead_(!start_.after) {}

  void note_start(const Chunk& chunk, Mark start) { digests_.note_start(chunk, std::move(start)); }

  // Call this for the messages in their order.
  Turn next_turn(const Entry& entry, const ChunkOrder& order, const Chunk& chunk) {
    return is_ahead_ ? Turn::on_time : next_turn_from_behind(entry, order, chunk);
  }
  // `order` must outlive the cursor.
  void advance_to(const Entry& entry, const ChunkOrder& order) {
    time_ = entry.time;
    line_number_ = entry.line_number;
    chunk_ = &order;
  }
  // Call this once every message behind the bookmark has had its turn.
  void finish_append();

  const StreamStart& start() const { return start_; }
  bool has_advanced() const { return chunk_ != nullptr; }
  // Returns whether take_bookmark() can record a change of the stream's table versions.
  bool has_bookmark() const { return start_.is_stored || has_advanced(); }
  bool needs_another_pass() const { return start_.append && !start_.append->deferred.empty(); }
  void set_dropped(DroppedProperties dropped) { start_.bookmark.dropped = std::move(dropped); }

  // Returns the new bookmark, or null if it has not changed since the last call.
  const Bookmark* take_bookmark(const VersionHistory& versions);

 private:
  Turn next_turn_from_behind(const Entry& entry, const ChunkOrder& order, const Chunk& chunk);

  StreamStart start_;
  ChunkDigests digests_;
  bool is_ahead_;  // Whether this run has passed the place where the stream starts.
  bool has_finished_append_ = false;
  // The last message that was sent, if the bookmark does not yet have it.
  Instant time_;
  std::uint64_t line_number_ = 0;
  const ChunkOrder* chunk_ = nullptr;
};

// Returns the value by which AppendProgress identifies a chunk.
std::uint64_t digest_of_name(const ChunkOrder& chunk);

}  // namespace singerlake
