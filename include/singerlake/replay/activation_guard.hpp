#pragma once

#include <string>
#include <vector>

namespace singerlake {

// Tracks which table versions of one stream may have gone out incomplete. Activating such a
// version would make the target delete rows that the replay never gave it again.
class ActivationGuard {
 public:
  // Earlier data of the stream was passed over, so the next version met may lack its start.
  void note_cut_start() {
    if (!cut_noted_) awaits_cut_version_ = true;
    cut_noted_ = true;
  }

  // Call for the version, if any, of each message in turn.
  void meet(const std::string& version);

  bool may_be_cut(const std::string& version) const;

 private:
  bool cut_noted_ = false;
  bool awaits_cut_version_ = false;
  std::vector<std::string> cut_versions_;
};

}  // namespace singerlake
