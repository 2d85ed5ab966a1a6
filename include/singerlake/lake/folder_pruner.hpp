#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "singerlake/store/store.hpp"

namespace singerlake {

// Given the names of a tap's stream folders, returns those that are worth listing.
using StreamNarrowing = std::function<std::set<std::string>(const std::set<std::string>& names)>;

// Limits a listing to one tap and its wanted streams, if the lake is laid out as
// raw/<tap_id>/<stream>/. In any other layout, a folder's name is not enough to rule it out.
class FolderPruner : public FolderChoice {
 public:
  // `tap_id` and `narrow` may each be empty.
  FolderPruner(std::string_view root, std::string tap_id, StreamNarrowing narrow);

  bool narrows(const std::string& folder) const override;
  std::vector<std::string> choose(const std::string& folder,
                                  std::vector<std::string> names) override;

  // These return the decoded names of stream folders. Both sets are empty unless some streams were
  // left out.
  const std::set<std::string>& kept_streams() const { return kept_; }
  const std::set<std::string>& left_out_streams() const { return left_out_; }
  bool has_left_out_taps() const { return has_left_out_taps_; }

 private:
  std::vector<std::string> choose_taps(const std::string& folder, std::vector<std::string> names);
  std::vector<std::string> choose_streams(std::vector<std::string> names);

  std::string tap_id_;
  StreamNarrowing narrow_;
  std::optional<std::string> raw_folder_;
  std::optional<std::string> tap_folder_;
  std::set<std::string> kept_;
  std::set<std::string> left_out_;
  bool has_left_out_taps_ = false;
};

}  // namespace singerlake
