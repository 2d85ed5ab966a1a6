#pragma once

#include <string>
#include <vector>

namespace singerlake {

// What a bookmark remembers of a stream's table versions, each as JSON text.
struct VersionHistory {
  std::string in_force;  // The last one met. Empty if none was.
  std::vector<std::string> partial;
  bool next_is_partial = false;
  std::string first;           // The first one met from start_date on.
  bool start_is_whole = true;  // No run has yet seen data before that date.
};

// Tracks which table versions of one stream may have gone out incomplete. Activating such a
// version would make the target delete rows that the replay never gave it again.
class ActivationGuard {
 public:
  ActivationGuard() = default;
  // A run that `continues` where an earlier one ended has the start of the window behind it.
  ActivationGuard(VersionHistory history, bool continues);

  // Earlier data of the stream was passed over, so its first version may lack its start.
  void note_missing_start();
  // Some data was passed over just here.
  void note_gap();
  // So was a whole chunk, which may have held the start of the next version too.
  void note_lost_chunk();
  // So was data whose place is unknown.
  void distrust_all() { distrusts_all_ = true; }
  void mark_partial(const std::string& version);
  // Call for the version, if any, of messages that are passed over as being before the bookmark.
  void pass_over(const std::string& version);
  // Call for the version, if any, of each message in turn.
  void meet(const std::string& version);

  bool may_be_partial(const std::string& version) const;
  const VersionHistory& history() const { return history_; }

 private:
  VersionHistory history_;
  bool start_is_behind_ = false;
  bool has_gap_ = false;
  bool distrusts_all_ = false;
};

}  // namespace singerlake
