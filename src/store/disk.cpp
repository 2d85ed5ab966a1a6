#include "singerlake/store/disk.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "singerlake/base/file.hpp"

namespace singerlake {
namespace {

int outcome(int result) {
  return result < 0 ? errno : 0;
}

class SystemFile : public Disk::File {
 public:
  explicit SystemFile(Descriptor file) : file_(std::move(file)) {}

  int write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return errno;
      if (count > 0) bytes.remove_prefix(count);
    }
    return 0;
  }

  int sync() override { return outcome(::fsync(file_.get())); }
  int close() override { return file_.close(); }

 private:
  Descriptor file_;
};

class SystemDisk : public Disk {
 public:
  int make_folder(const std::string& path) override { return outcome(::mkdir(path.c_str(), 0777)); }

  int sync_folder(const std::string& path) override {
    const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return folder ? outcome(::fsync(folder.get())) : errno;
  }

  int list(const std::string& folder, std::vector<std::string>& names) override {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    return error.value();
  }

  int find(const std::string& path) override {
    struct stat status{};
    return outcome(::lstat(path.c_str(), &status));
  }

  // Some file systems invent inode numbers, so equal numbers prove nothing unless the file also has
  // more than one link.
  int find_link(const std::string& from, const std::string& to) override {
    struct stat source{};
    struct stat target{};
    if (::lstat(from.c_str(), &source) != 0 || ::lstat(to.c_str(), &target) != 0) return errno;
    return source.st_ino == target.st_ino && std::max(source.st_nlink, target.st_nlink) > 1
               ? 0
               : EEXIST;
  }

  int create(const std::string& path, std::unique_ptr<File>& file) override {
    Descriptor created(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!created) return errno;
    file = std::make_unique<SystemFile>(std::move(created));
    return 0;
  }

  int link(const std::string& from, const std::string& to) override {
    return outcome(::link(from.c_str(), to.c_str()));
  }

  int rename_if_absent(const std::string& from, const std::string& to) override {
    return outcome(::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE));
  }

  int rename(const std::string& from, const std::string& to) override {
    return outcome(::rename(from.c_str(), to.c_str()));
  }

  int remove(const std::string& path) override { return outcome(::unlink(path.c_str())); }

  // Between the check and the deletion, another run could delete the file, and a writer could take
  // its name. The lock keeps such a run waiting, where the file system has locks.
  int remove_if_unchanged(const std::string& path, const FileStat& expected) override {
    const std::string folder_path = path.substr(0, path.rfind('/') + 1);
    const Descriptor folder(::open(folder_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    ::flock(folder.get(), LOCK_EX);
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return errno;
    return to_file_stat(status) == expected ? remove(path) : EEXIST;
  }
};

}  // namespace

FileStat to_file_stat(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          {status.st_mtim.tv_sec, static_cast<std::int32_t>(status.st_mtim.tv_nsec)}};
}

std::shared_ptr<Disk> system_disk() {
  return std::make_shared<SystemDisk>();
}

}  // namespace singerlake
