#include "singerlake/store/local_store.hpp"

#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/store/disk.hpp"
#include "singerlake/store/folder_walk.hpp"

namespace singerlake {
namespace {

Error cannot_open(int error_number) {
  return system_failure("cannot open the file", error_number,
                        error_number == ENOENT ? remedy_for_deleted_file : "");
}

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
  walk_folders(*this, nullptr, visit);
}

// Listing a local disk is fast, so this lists every folder. That also finds a chunk that is filed
// in another stream's folder.
void LocalStore::list_chosen(FolderChoice& choice, const Visit& visit) const {
  if (is_single_file()) return list(visit);
  walk_folders(*this, &choice, visit);
}

void LocalStore::list_folder(const std::string& folder, const Visit& visit) const {
  const int outcome = read_folder(location(folder), [&](const FolderEntry& entry) {
    if (entry.kind == FolderEntry::Kind::file) visit(folder + std::string(entry.name));
  });
  if (outcome != 0 && outcome != ENOENT)
    throw system_failure("cannot list the folder", outcome).at({location(folder)});
}

FileStat LocalStore::stat(const std::string& key) const {
  struct stat status{};
  if (::stat(location(key).c_str(), &status) != 0) throw cannot_open(errno);
  if (!S_ISREG(status.st_mode)) throw Error(ErrorKind::io, "it is not a regular file");
  return to_file_stat(status);
}

std::unique_ptr<ByteSource> LocalStore::open(const std::string& key,
                                             const FileStat& expected) const {
  // Without O_NONBLOCK, a pipe that has taken the file's place would hang us here.
  Descriptor opened(::open(location(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!opened) throw cannot_open(errno);
  auto file = std::make_unique<FileSource>(std::move(opened));
  struct stat status{};
  if (::fstat(file->descriptor(), &status) != 0 || to_file_stat(status) != expected) {
    throw changed_after_listing();
  }
  return file;
}

}  // namespace singerlake
