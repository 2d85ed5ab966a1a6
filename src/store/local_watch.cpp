#include <cerrno>
#include <chrono>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <sys/stat.h>

#include "singerlake/store/folder_walk.hpp"
#include "singerlake/store/local_store.hpp"
#include "singerlake/store/watched_store.hpp"

namespace singerlake {
namespace {

// Reads a folder again only if its own time has changed, which happens when a file comes or goes.
// So an idle look costs two stat calls for each folder, however many files there are.
//
// A file that changes in place leaves its folder's time alone. Such a file is most likely still
// being copied, so the newest file of each folder is checked too. The full listing finds any other.
class LocalWatch : public Watch {
 public:
  explicit LocalWatch(const Store& store) : store_(store) {}

  KnownFiles list(FolderChoice& choice) override {
    WalkedFolders walked = walk_folders(store_, &choice, [](std::string_view /*key*/) {});
    std::erase_if(folders_, [&](const auto& each) { return !walked.listed.contains(each.first); });
    for (const std::string& key : walked.listed) {
      folders_[key].must_read = true;
      folders_[key].newest_file.reset();
    }
    left_out_ = std::move(walked.left_out);
    next_listing_ = Clock::now() + listing_interval;
    KnownFiles files;
    look(files);
    return files;
  }

  Outcome update(KnownFiles& files) override {
    const bool has_changed = Clock::now() < next_listing_ && look(files);
    if (Clock::now() >= next_listing_) return Outcome::needs_listing;
    return has_changed ? Outcome::changed : Outcome::unchanged;
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Stamp = std::tuple<ino_t, std::time_t, long, std::time_t, long>;

  static constexpr std::chrono::minutes listing_interval{5};
  // Some file systems keep whole seconds, so a change that soon follows another may leave the same
  // time. A folder is therefore read once more when this long has passed.
  static constexpr std::chrono::milliseconds coarsest_tick{1100};

  struct Folder {
    Stamp stamp;
    bool must_read = false;
    std::optional<Clock::time_point> read_after;
    std::optional<std::string> newest_file;  // Empty if there is none, and unset if it is unknown.
  };

  // A folder that is found on the way sorts after its parent, so the same loop reaches it.
  bool look(KnownFiles& files) {
    bool has_changed = false;
    for (auto each = folders_.begin(); each != folders_.end();) {
      const auto& key = each->first;
      KnownFiles found;
      const std::optional<int> outcome = read_if_changed(key, each->second, found);
      const bool is_gone = outcome == ENOENT && !key.empty();
      if (outcome.value_or(0) != 0 && !is_gone)
        throw system_failure("cannot list the folder", *outcome).at({store_.location(key)});
      if (outcome && update_files(files, {key}, found)) {
        has_changed = true;
        each->second.newest_file.reset();
      } else if (!is_gone) {
        has_changed |= has_newest_file_changed(key, each->second, files);
      }
      each = is_gone ? folders_.erase(each) : std::next(each);
    }
    return has_changed;
  }

  // Returns 0 or an errno, or nullopt if there was no need to read the folder.
  std::optional<int> read_if_changed(const std::string& key, Folder& folder, KnownFiles& found) {
    const std::string path = store_.location(key);
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return errno;
    const Stamp stamp{status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                      status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    const bool must_read = std::exchange(folder.must_read, false);
    if (std::exchange(folder.stamp, stamp) != stamp) {
      folder.read_after = Clock::now() + coarsest_tick;
    } else if (folder.read_after && *folder.read_after <= Clock::now()) {
      folder.read_after.reset();
    } else if (!must_read) {
      return std::nullopt;
    }
    return read_folder(path, [&](const FolderEntry& entry) {
      std::string child = key + std::string(entry.name);
      if (entry.kind == FolderEntry::Kind::file) {
        found[std::move(child)] = {entry.inode};
      } else if (child += '/'; !folders_.contains(child) && !left_out_.contains(child)) {
        // Only a whole walk can tell whether a link leads to a folder that we have already.
        if (entry.kind == FolderEntry::Kind::folder) {
          folders_[child];
        } else {
          next_listing_ = Clock::now();
        }
      }
    });
  }

  // A file without a stat is one that no pass has needed.
  bool has_newest_file_changed(const std::string& key, Folder& folder, KnownFiles& files) const {
    if (!folder.newest_file) folder.newest_file = newest_file_in({key}, files);
    if (folder.newest_file->empty()) return false;
    const FileStat now = store_.stat(*folder.newest_file);
    return std::exchange(files.at(*folder.newest_file).stat, now) != now;
  }

  static std::string newest_file_in(const KeyRange& range, const KnownFiles& files) {
    std::string newest;
    Instant latest{Instant::first_second};
    for (auto each = files.lower_bound(range.folder);
         each != files.end() && each->first.starts_with(range.folder); ++each) {
      const std::optional<FileStat>& stat = each->second.stat;
      if (!stat || stat->modified < latest || !range.contains(each->first)) continue;
      newest = each->first;
      latest = stat->modified;
    }
    return newest;
  }

  const Store& store_;
  std::map<std::string, Folder> folders_;
  std::set<std::string> left_out_;
  Clock::time_point next_listing_;
};

// A file that is given as the lake has no folder to watch.
class SingleFileWatch : public Watch {
 public:
  explicit SingleFileWatch(const Store& store) : store_(store) {}

  KnownFiles list(FolderChoice& /*choice*/) override {
    KnownFiles files;
    store_.list([&](std::string_view key) { files[std::string(key)]; });
    return files;
  }

  Outcome update(KnownFiles& files) override {
    const auto& [key, file] = *files.begin();
    return file.stat && *file.stat != store_.stat(key) ? Outcome::needs_listing
                                                       : Outcome::unchanged;
  }

 private:
  const Store& store_;
};

}  // namespace

std::unique_ptr<Watch> LocalStore::watch() const {
  if (is_single_file()) return std::make_unique<SingleFileWatch>(*this);
  return std::make_unique<LocalWatch>(*this);
}

}  // namespace singerlake
