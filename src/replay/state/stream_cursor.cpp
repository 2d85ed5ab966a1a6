#include "singerlake/replay/state/stream_cursor.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace singerlake {

std::size_t StreamCursor::count_already_sent(std::span<const Entry> entries,
                                             const ChunkOrder& chunk) {
  if (!resume_after_) return 0;
  const auto sent = std::tie(resume_after_->time, resume_after_->chunk, resume_after_->line_number);
  const auto first_new = std::ranges::partition_point(entries, [&](const Entry& entry) {
    return std::tie(entry.time, chunk, entry.line_number) <= sent;
  });
  if (first_new != entries.end()) resume_after_.reset();
  return first_new - entries.begin();
}

const Bookmark* StreamCursor::take_bookmark(const VersionHistory& versions) {
  if (chunk_ == nullptr) return nullptr;
  bookmark_.last_sent = {time_, *std::exchange(chunk_, nullptr), line_number_};
  bookmark_.seen = digests_.bands_behind(bookmark_.last_sent);
  bookmark_.versions = versions;
  return &bookmark_;
}

}  // namespace singerlake
