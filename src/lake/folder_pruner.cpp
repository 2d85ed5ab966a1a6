#include "singerlake/lake/folder_pruner.hpp"

#include <algorithm>

#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/lake/chunk.hpp"

namespace singerlake {

FolderPruner::FolderPruner(std::string_view root, std::string tap_id, StreamNarrowing narrow)
    : tap_id_(std::move(tap_id)), narrow_(std::move(narrow)) {
  const auto parts = split(root, '/');
  if (parts.back() == "raw") {
    raw_folder_ = "";
  } else if (parts.size() >= 2 && parts[parts.size() - 2] == "raw") {
    tap_folder_ = "";
  }
}

bool FolderPruner::narrows(const std::string& folder) const {
  if (folder == tap_folder_) return static_cast<bool>(narrow_);
  return (folder.empty() || folder == raw_folder_) && (narrow_ || !tap_id_.empty());
}

std::vector<std::string> FolderPruner::choose(const std::string& folder,
                                              std::vector<std::string> names) {
  if (folder == raw_folder_) return choose_taps(folder, std::move(names));
  // A lake's root may itself lie in a folder that is called raw.
  if (folder.empty() && std::ranges::find(names, "raw") != names.end()) {
    raw_folder_ = "raw/";
    tap_folder_.reset();
    std::erase(names, "rejected");
  }
  return folder == tap_folder_ ? choose_streams(std::move(names)) : names;
}

std::vector<std::string> FolderPruner::choose_taps(const std::string& folder,
                                                   std::vector<std::string> names) {
  if (!tap_id_.empty() && std::ranges::find(names, path_part_for(tap_id_)) != names.end()) {
    has_left_out_taps_ = names.size() > 1;
    names = {path_part_for(tap_id_)};
  }
  if (names.size() == 1) tap_folder_ = folder + names.front() + '/';
  return names;
}

std::vector<std::string> FolderPruner::choose_streams(std::vector<std::string> names) {
  std::set<std::string> all;
  for (const std::string& name : names) all.insert(percent_decode(name));
  const std::set<std::string> wanted = narrow_(all);
  if (wanted.size() == all.size()) return names;
  kept_ = wanted;
  std::ranges::set_difference(all, kept_, std::inserter(left_out_, left_out_.end()));
  std::erase_if(names,
                [&](const std::string& name) { return !kept_.contains(percent_decode(name)); });
  return names;
}

}  // namespace singerlake
