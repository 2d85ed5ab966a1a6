#include "singerlake/store/local_store.hpp"

#include <cerrno>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"

namespace singerlake {
namespace {

FileStat to_file_stat(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          {status.st_mtim.tv_sec, static_cast<std::int32_t>(status.st_mtim.tv_nsec)}};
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

// Lists a tree of folders. It trusts the file types in the directory entries, which saves a stat
// call for each file.
class Walk {
 public:
  Walk(const Store& store, const Store::Visit& visit) : store_(store), visit_(visit) {}

  void run() {
    // Links come last, so that a folder with two names is listed under its real one.
    for (folders_.insert(""); !folders_.empty() || !links_.empty();) {
      auto& pending = folders_.empty() ? links_ : folders_;
      list_folder(*met_.insert(pending.extract(pending.begin())).position);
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

 private:
  struct CloseFolder {
    void operator()(DIR* folder) const { ::closedir(folder); }
  };

  void list_folder(const std::string& prefix) {
    const std::string path = store_.location(prefix);
    const std::unique_ptr<DIR, CloseFolder> folder(::opendir(path.c_str()));
    if (!folder) return note_failure(prefix, errno);
    if (visited_.has_met(path, ::dirfd(folder.get()))) return;

    std::string key = prefix;
    while (true) {
      errno = 0;
      const dirent* entry = ::readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): own DIR.
      if (entry == nullptr && errno != 0) return note_failure(prefix, errno);
      if (entry == nullptr) return;
      const std::string_view name = entry->d_name;
      if (is_hidden(name)) continue;
      key.replace(prefix.size(), std::string::npos, name);
      sort_entry(key, entry->d_type);
    }
  }

  void sort_entry(const std::string& key, unsigned char type) {
    struct stat status{};
    if (type == DT_UNKNOWN && ::lstat(store_.location(key).c_str(), &status) == 0) {
      type = IFTODT(status.st_mode);
    }
    if (type == DT_DIR) {
      folders_.insert(key + '/');
    } else if (type == DT_LNK && ::stat(store_.location(key).c_str(), &status) == 0 &&
               S_ISDIR(status.st_mode)) {
      links_.insert(key + '/');
    } else {
      visit_(key);
    }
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

  void note_failure(const std::string& folder, int cause) { failures_.emplace(folder, cause); }

  Error failure_of(const std::string& folder) const {
    return system_failure("cannot list the folder", failures_.at(folder))
        .at({store_.location(folder)});
  }

  const Store& store_;
  const Store::Visit& visit_;
  std::set<std::string> folders_;
  std::set<std::string> links_;
  std::set<std::string> met_;
  std::map<std::string, int> failures_;  // The errno for each folder that failed to list.
  VisitedFolders visited_;
};

}  // namespace

LocalStore::LocalStore(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    const int cause = errno;
    const bool is_wrong_path = cause == ENOENT || cause == ENOTDIR;
    throw Error(is_wrong_path ? ErrorKind::usage : ErrorKind::io,
                system_failure("cannot open the lake " + path, cause).what())
        .with_remedy("Set lake to a folder of .singer files, or to one file of Singer messages");
  }
  if (S_ISDIR(status.st_mode)) {
    prefix_ = path.ends_with('/') ? path : path + '/';
  } else if (S_ISREG(status.st_mode)) {
    prefix_ = path.substr(0, path.rfind('/') + 1);
    single_file_ = path.substr(prefix_.size());
  } else {
    throw Error(ErrorKind::usage, "the lake " + path + " is a pipe or a device")
        .with_remedy(
            "A replay may need to read its input twice, so save the messages to a file, and set "
            "lake to that file");
  }
}

std::string LocalStore::root() const {
  std::string path = std::filesystem::absolute(location("")).lexically_normal();
  if (path.ends_with('/')) path.pop_back();
  return path;
}

std::string LocalStore::location(std::string_view key) const {
  return prefix_.empty() && key.empty() ? "." : std::string(prefix_).append(key);
}

void LocalStore::list(const Visit& visit) const {
  if (is_single_file()) return visit(single_file_);
  Walk walk(*this, visit);
  walk.run();
  walk.require_whole("");
}

// Listing a local disk is fast, so this lists every folder. That also finds a chunk that is filed
// in another stream's folder.
void LocalStore::list_chosen(FolderChoice& choice, const Visit& visit) const {
  if (is_single_file()) return list(visit);
  Walk walk(*this, visit);
  walk.run();
  walk.require_chosen(choice);
}

FileStat LocalStore::stat(const std::string& key) const {
  struct stat status{};
  if (::stat(location(key).c_str(), &status) != 0) {
    throw system_failure("cannot open the file", errno);
  }
  if (!S_ISREG(status.st_mode)) throw Error(ErrorKind::io, "it is not a regular file");
  return to_file_stat(status);
}

std::unique_ptr<ByteSource> LocalStore::open(const std::string& key,
                                             const FileStat& expected) const {
  // Without O_NONBLOCK, a pipe that has taken the file's place would hang us here.
  auto file = std::make_unique<FileSource>(location(key), O_NONBLOCK);
  struct stat status{};
  if (::fstat(file->descriptor(), &status) != 0 || to_file_stat(status) != expected) {
    throw changed_after_listing();
  }
  return file;
}

}  // namespace singerlake
