#include "singerlake/store/watched_store.hpp"

#include <algorithm>

namespace singerlake {
namespace {

class EveryFolder : public FolderChoice {
 public:
  bool narrows(const std::string& /*folder*/) const override { return false; }
  std::vector<std::string> choose(const std::string& /*folder*/,
                                  std::vector<std::string> names) override {
    return names;
  }
};

}  // namespace

bool update_files(KnownFiles& files, const KeyRange& range, const KnownFiles& found) {
  bool has_changed = false;
  for (auto each = files.lower_bound(std::max(range.folder, range.after));
       each != files.end() && each->first.starts_with(range.folder);) {
    const bool is_gone = range.contains(each->first) && !found.contains(each->first);
    each = is_gone ? files.erase(each) : std::next(each);
    has_changed |= is_gone;
  }
  for (const auto& [key, file] : found) {
    const auto [known, is_new] = files.try_emplace(key, file);
    if (!is_new && known->second.generation == file.generation) continue;
    known->second = file;
    has_changed = true;
  }
  return has_changed;
}

bool WatchedStore::poll() {
  if (!files_) return true;
  const Watch::Outcome outcome = watch_->update(*files_);
  if (outcome == Watch::Outcome::needs_listing) forget_listing();
  return outcome != Watch::Outcome::unchanged;
}

// The files in memory may be only those of chosen folders.
void WatchedStore::list(const Visit& visit) const {
  files_.reset();
  EveryFolder everything;
  list_chosen(everything, visit);
}

void WatchedStore::list_chosen(FolderChoice& choice, const Visit& visit) const {
  if (!watch_) return source_.list_chosen(choice, visit);
  if (!files_) files_ = watch_->list(choice);
  for (const auto& [key, file] : *files_) visit(key);
}

FileStat WatchedStore::stat(const std::string& key) const {
  if (!files_ || !files_->contains(key)) return source_.stat(key);
  std::optional<FileStat>& known = files_->at(key).stat;
  if (const std::scoped_lock lock(mutex_); known) return *known;
  const FileStat found = source_.stat(key);
  const std::scoped_lock lock(mutex_);
  return known ? *known : known.emplace(found);
}

}  // namespace singerlake
