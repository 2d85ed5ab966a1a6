#include "singerlake/replay/state/stream_cursor.hpp"

#include <tuple>
#include <utility>

#include "singerlake/base/digest.hpp"

namespace singerlake {
namespace {

// This takes the parts of a Mark, because making one would copy a path for every message.
Turn turn_in(const StreamStart& start, Instant time, const ChunkOrder& order,
             std::uint64_t line_number, const Chunk& chunk) {
  const auto is_after = [&](const std::optional<Mark>& mark) {
    return !mark || std::tie(time, order, line_number) >
                        std::tie(mark->time, mark->chunk, mark->line_number);
  };
  const std::optional<Append>& append = start.append;
  if (is_after(start.after))
    return append && !append->deferred.empty() ? Turn::skip : Turn::on_time;
  return append && append->chunks.contains(&chunk) && is_after(append->sent_through) ? Turn::late
                                                                                     : Turn::skip;
}

}  // namespace

Turn StreamStart::turn_at(const Mark& mark, const Chunk& chunk) const {
  return turn_in(*this, mark.time, mark.chunk, mark.line_number, chunk);
}

Turn StreamCursor::next_turn_from_behind(const Entry& entry, const ChunkOrder& order,
                                         const Chunk& chunk) {
  const Turn turn = turn_in(start_, entry.time, order, entry.line_number, chunk);
  if (turn == Turn::on_time) {
    finish_append();
    is_ahead_ = true;
  }
  return turn;
}

void StreamCursor::finish_append() {
  if (!start_.append || !start_.append->afterwards) return;
  start_.bookmark = std::move(*start_.append->afterwards);
  start_.append->afterwards.reset();
  has_finished_append_ = true;
  chunk_ = nullptr;
}

const Bookmark* StreamCursor::take_bookmark(const VersionHistory& versions) {
  Bookmark& bookmark = start_.bookmark;
  const bool has_finished_append = std::exchange(has_finished_append_, false);
  if (has_advanced()) {
    Mark mark{time_, *std::exchange(chunk_, nullptr), line_number_};
    if (start_.append && !is_ahead_) {
      AppendProgress& progress = bookmark.appending.emplace(start_.append->progress);
      progress.chunk_digest = digest_of_name(mark.chunk);
      progress.last_sent = std::move(mark);
    } else {
      bookmark.seen = digests_.bands_behind(mark);
      bookmark.arrivals = digests_.arrivals();
      bookmark.appending.reset();
      bookmark.last_sent = std::move(mark);
    }
    start_.is_stored = true;
  } else if (!start_.is_stored || (!has_finished_append && bookmark.versions == versions)) {
    return nullptr;
  }
  bookmark.versions = versions;
  return &bookmark;
}

std::uint64_t digest_of_name(const ChunkOrder& chunk) {
  return digest_of(std::string_view(chunk.path).substr(chunk.path.rfind('/') + 1));
}

}  // namespace singerlake
