#include "singerlake/replay/state/stream_cursor.hpp"

#include <utility>

namespace singerlake {

const Bookmark* StreamCursor::take_bookmark(const VersionHistory& versions) {
  if (chunk_ == nullptr) return nullptr;
  bookmark_.last_sent = {time_, *std::exchange(chunk_, nullptr), line_number_};
  bookmark_.seen = digests_.bands_behind(bookmark_.last_sent);
  bookmark_.versions = versions;
  return &bookmark_;
}

}  // namespace singerlake
