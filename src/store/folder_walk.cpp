#include "singerlake/store/folder_walk.hpp"

#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>
#include <tuple>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "singerlake/base/error.hpp"

namespace singerlake {
namespace {

struct CloseFolder {
  void operator()(DIR* folder) const { ::closedir(folder); }
};
using OpenFolder = std::unique_ptr<DIR, CloseFolder>;

// This trusts the file type in the directory entry, which saves a stat call for each file.
FolderEntry::Kind kind_of(const dirent& entry, int folder) {
  struct stat status{};
  unsigned char type = entry.d_type;
  if (type == DT_UNKNOWN && ::fstatat(folder, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
    type = IFTODT(status.st_mode);
  if (type == DT_DIR) return FolderEntry::Kind::folder;
  return type == DT_LNK && ::fstatat(folder, entry.d_name, &status, 0) == 0 &&
                 S_ISDIR(status.st_mode)
             ? FolderEntry::Kind::link_to_folder
             : FolderEntry::Kind::file;
}

int read_entries(const OpenFolder& folder, const auto& visit) {
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): own DIR.
    if (entry == nullptr) return errno;
    if (!is_hidden(entry->d_name))
      visit(FolderEntry{entry->d_name, kind_of(*entry, ::dirfd(folder.get())), entry->d_ino});
  }
}

// Detects a folder that is reached again under another name, through a symbolic link or a bind
// mount.
//
// The device and inode numbers are not enough, because btrfs subvolumes that are exported over NFS
// all have the same ones. Within one mount a folder has only one real path, so there we compare
// paths.
class VisitedFolders {
 public:
  bool has_met(const std::string& path, int descriptor) {
    struct statx status{};
    if (::statx(descriptor, "", AT_EMPTY_PATH, STATX_INO | STATX_CTIME | STATX_MNT_ID, &status) !=
        0)
      status = {};
    const Inode inode{status.stx_dev_major, status.stx_dev_minor, status.stx_ino,
                      status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec};
    const bool is_bind_mount =
        mount_of_.emplace(inode, status.stx_mnt_id).first->second != status.stx_mnt_id;
    std::error_code error;
    const std::string real_path = std::filesystem::canonical(path, error);
    return is_bind_mount || !real_paths_.insert(error ? path : real_path).second;
  }

 private:
  using Inode =
      std::tuple<std::uint32_t, std::uint32_t, std::uint64_t, std::int64_t, std::uint32_t>;

  std::map<Inode, std::uint64_t> mount_of_;
  std::set<std::string> real_paths_;
};

class Walk {
 public:
  Walk(const Store& store, const Store::Visit& visit) : store_(store), visit_(visit) {}

  void run() {
    // Links come last, so that a folder with two names is listed under its real one.
    for (pending_.insert(""); !pending_.empty() || !links_.empty();) {
      auto& next = pending_.empty() ? links_ : pending_;
      const std::string& folder = *met_.insert(next.extract(next.begin())).position;
      (list_folder(folder) ? folders.listed : folders.left_out).insert(folder);
    }
  }

  // Throws if `folder`, or one within it, could not be listed.
  void require_whole(const std::string& folder) const {
    const auto first = failures_.lower_bound(folder);
    if (first != failures_.end() && first->first.starts_with(folder))
      throw failure_of(first->first);
  }

  // Like require_whole(), but only for the folders that `choice` wants. We often lack permission to
  // list the folders of other taps.
  void require_chosen(FolderChoice& choice) const {
    if (failures_.empty()) return;
    for (const std::string& folder : chosen_folders(choice, std::bind_front(&Walk::names_in, this)))
      require_whole(folder);
  }

  WalkedFolders folders;

 private:
  // Returns whether the folder was listed.
  bool list_folder(const std::string& prefix) {
    const std::string path = store_.location(prefix);
    const OpenFolder folder(::opendir(path.c_str()));
    if (folder && visited_.has_met(path, ::dirfd(folder.get()))) return false;

    std::string key = prefix;
    const int failure = !folder ? errno : read_entries(folder, [&](const FolderEntry& entry) {
      key.replace(prefix.size(), std::string::npos, entry.name);
      if (entry.kind == FolderEntry::Kind::file) return visit_(key);
      (entry.kind == FolderEntry::Kind::folder ? pending_ : links_).insert(key + '/');
    });
    if (failure != 0) failures_.emplace(prefix, failure);
    return failure == 0;
  }

  std::vector<std::string> names_in(const std::string& folder) const {
    if (failures_.contains(folder)) throw failure_of(folder);
    std::vector<std::string> names;
    for (const std::string& other : met_) {
      if (other.starts_with(folder) && other.find('/', folder.size()) + 1 == other.size() &&
          other != folder) {
        names.push_back(other.substr(folder.size(), other.size() - folder.size() - 1));
      }
    }
    return names;
  }

  Error failure_of(const std::string& folder) const {
    return system_failure("cannot list the folder", failures_.at(folder))
        .at({store_.location(folder)});
  }

  const Store& store_;
  const Store::Visit& visit_;
  std::set<std::string> pending_;
  std::set<std::string> links_;
  std::set<std::string> met_;
  std::map<std::string, int> failures_;  // The errno for each folder that failed to list.
  VisitedFolders visited_;
};

}  // namespace

int read_folder(const std::string& path, const std::function<void(const FolderEntry&)>& visit) {
  const OpenFolder folder(::opendir(path.c_str()));
  return folder ? read_entries(folder, visit) : errno;
}

WalkedFolders walk_folders(const Store& store, FolderChoice* choice, const Store::Visit& visit) {
  Walk walk(store, visit);
  walk.run();
  if (choice != nullptr) {
    walk.require_chosen(*choice);
  } else {
    walk.require_whole("");
  }
  return std::move(walk.folders);
}

}  // namespace singerlake
